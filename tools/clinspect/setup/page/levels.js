// SPDX-License-Identifier: LGPL-2.1-or-later
// Figures of RGBA pixels, as ImageData has them.

export function greys({data}) {
  const levels = new Uint8Array(data.length / 4);
  for (let i = 0; i < levels.length; i++)
    levels[i] = (77 * data[4 * i] + 150 * data[4 * i + 1] + 29 * data[4 * i + 2]) >> 8;
  return levels;
}

export function countLevels(levels) {
  const counts = new Array(256).fill(0);
  for (const level of levels) counts[level]++;
  return counts;
}

export const sum = values => values.reduce((total, value) => total + value, 0);

// The mean squared gradient over the squared mean, so that more light does not look sharper.
export function sharpness(levels, width) {
  let energy = 0;
  for (let i = 0; i + width < levels.length; i++)
    if ((i + 1) % width)
      energy += (levels[i + 1] - levels[i]) ** 2 + (levels[i + width] - levels[i]) ** 2;
  return energy * levels.length / (sum(levels) + levels.length) ** 2;
}

// Otsu's threshold, and whether it is the bright pixels that are fewer.
export function split(image) {
  const counts = countLevels(greys(image));
  const total = sum(counts), mass = sum(counts.map((count, level) => count * level));
  let best = {spread: -1, level: 128, isBright: true};
  for (let level = 0, dark = 0, darkMass = 0; level < 255; level++) {
    dark += counts[level];
    darkMass += level * counts[level];
    const low = darkMass / dark, high = (mass - darkMass) / (total - dark);
    const spread = dark * (total - dark) * (high - low) ** 2;
    if (spread > best.spread)
      best = {spread, level: Math.round((low + high) / 2), isBright: 2 * dark > total};
  }
  return best;
}

// As #rrggbb.
export function meanColour({data}) {
  const totals = [0, 0, 0, 0];
  data.forEach((value, i) => totals[i % 4] += value);
  return "#" + totals.slice(0, 3)
    .map(total => Math.round(4 * total / data.length).toString(16).padStart(2, "0")).join("");
}
