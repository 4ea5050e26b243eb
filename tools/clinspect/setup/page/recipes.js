// SPDX-License-Identifier: LGPL-2.1-or-later
// The tools on offer. Each is an element with a shape, its first settings, and the limits that are
// proposed for it. `settings` gets the pixels of a rectangle, and the frame's levels for one of theirs.
import {meanColour, split} from "./levels.js";

const between = field => ({field, low: "0", high: "0"});
const atMost = field => ({field, low: "", high: "0"});
const zone = {kind: "rectangle", key: "roi"};
const gauge = {element: "clmeasure", settings: (image, step) => step > 1 ? {contrast: 20 * step} : {}};

function countSettings(image, step) {
  const {level, isBright} = split(image);
  return {[isBright ? "high" : "low"]: level * step, "min-area": 20, label: "object", expect: "count=0.."};
}

// Each pixel is compared with those within `radius`, also outside the box, so a narrow box gets less.
const surfaceSettings = ({width, height}) => ({radius: Math.max(4, Math.min(20, width >> 2, height >> 2))});

export const RECIPES = {
  locate: {
    title: "Locate", kind: "rectangle", icon: "M12 2v5M12 17v5M2 12h5M17 12h5M7 7h10v10H7z",
    hint: "Drag a box round the whole part, with a little margin. The other tools then see the part upright, wherever it lies.",
  },
  presence: {
    ...zone, title: "Presence", element: "clminmax", icon: "M3 4h18v16H3zM8 12l3 3 5-6",
    hint: "Drag a box closely round what must be there. The part fails if it is brighter or darker there than good ones are.",
    rules: [between("mean")],
  },
  count: {
    ...zone, title: "Count", element: "clthreshold", icon: "M3 4h18v16H3zM8 9v1M16 9v1M8 14v1M16 14v1",
    hint: "Drag a box round the things to count, with only their background between them.",
    settings: countSettings, rules: [between("count"), between("area")],
  },
  colour: {
    ...zone, title: "Colour", element: "clminmax", icon: "M12 3l5 8a6 6 0 1 1-10 0z",
    hint: "Drag a box inside an area of one colour, on a good part.",
    settings: image => ({channel: "distance", color: meanColour(image)}), rules: [atMost("mean")],
  },
  surface: {
    ...zone, title: "Surface", element: "clanomaly", icon: "M3 4h18v16H3zM7 15l4-5 2 3 4-4",
    hint: "Drag a box inside a plain surface, clear of its edges. It finds pits, spots and scratches.",
    settings: surfaceSettings, proposesThreshold: true,
  },
  caliper: {
    ...gauge, title: "Caliper", kind: "line", key: "line", icon: "M4 5v14M20 5v14M4 12h16",
    hint: "Drag a line square across the two edges, from outside one to outside the other.",
    rules: [between("distance")],
  },
  circle: {
    ...gauge, title: "Circle", kind: "circle", key: "circle",
    icon: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0h18", hint: "Drag from the circle's centre to its edge.",
    rules: [between("diameter"), atMost("roundness")],
  },
  edge: {
    ...gauge, title: "Edge", kind: "line", key: "edge", icon: "M3 16L21 8M7 18l1 2M12 16l1 2M17 14l1 2",
    hint: "Drag along a straight edge, and stop short of its corners.", rules: [atMost("straightness")],
  },
  distance: {
    title: "Distance", element: "clgeometry", icon: "M4 12h16M7 9l-3 3 3 3M17 9l3 3-3 3",
    hint: "Choose two circles or edges.", rules: [between("distance")],
  },
  code: {
    ...zone, title: "Code", element: "clcode", icon: "M4 5v14M8 5v14M10 5v14M14 5v14M18 5v14M20 5v14",
    hint: "Drag a box round the barcode, QR code or Data Matrix, with a margin.",
  },
  text: {
    ...zone, title: "Text", element: "cltext", icon: "M5 7V5h14v2M12 5v14M9 19h6",
    hint: "Drag a box round one line of print. Then upload a PP-OCR recogniser: inference.onnx as the model, and inference.yml as the dictionary.",
  },
  ignore: {title: "Ignore", icon: "M4 20l2-6L16 4l4 4-10 10zM13 7l4 4"},
};
