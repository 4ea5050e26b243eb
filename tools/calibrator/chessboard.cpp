/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "chessboard.h"

#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

namespace {

using Points = std::vector<cv::Point2f>;

/* The search is slow on large pictures, and is misled by their blur. */
const int search_sides[] = {1280, 640, 2560};
const double agreement = 0.15; /* pixels */

cv::Mat levels_of(const Grey *picture) {
  return {picture->height, picture->width, CV_32F, picture->levels};
}

Points points_of(const Corner *corners, size_t count) {
  Points points;
  for (size_t i = 0; i < count; i++)
    points.emplace_back(corners[i].x, corners[i].y);
  return points;
}

cv::Mat shrunk(const Grey *picture, int side) {
  const double scale = std::min(1.0, 1.0 * side / std::max(picture->width, picture->height));
  cv::Mat small;
  cv::resize(levels_of(picture), small, {}, scale, scale, cv::INTER_AREA);
  cv::normalize(small, small, 0, 255, cv::NORM_MINMAX, CV_8U);
  return small;
}

bool search(const Grey *picture, cv::Size size, Corner *corners) {
  int tried = 0;
  for (const int side : search_sides) {
    const cv::Mat small = shrunk(picture, side);
    Points points;
    if (small.cols == tried || (side > search_sides[0] && small.cols <= search_sides[0]))
      continue;
    tried = small.cols;
    if (!cv::findChessboardCorners(small, size, points,
                                   cv::CALIB_CB_ADAPTIVE_THRESH | cv::CALIB_CB_FAST_CHECK) &&
        !cv::findChessboardCornersSB(small, size, points))
      continue;
    const float scale = float(picture->width) / float(small.cols);
    for (size_t i = 0; i < points.size(); i++)
      corners[i] = {(points[i].x + 0.5F) * scale - 0.5F, (points[i].y + 0.5F) * scale - 0.5F};
    return true;
  }
  return false;
}

/* Smoothing leaves a corner where it is, and keeps the pixels' own grid from pulling at it. */
Points refined(const Grey *picture, Points points, double reach, double sigmas) {
  const int window = std::min(std::max(int(reach), 3), 25);
  cv::Mat smooth;
  cv::GaussianBlur(levels_of(picture), smooth, {}, std::max(window / sigmas, 0.8));
  cv::cornerSubPix(smooth, points, {window, window}, {-1, -1},
                   {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 100, 1e-4});
  return points;
}

int flags_of(guint freedom) {
  return cv::CALIB_USE_INTRINSIC_GUESS | (freedom & FIT_FOCAL ? 0 : cv::CALIB_FIX_FOCAL_LENGTH) |
         (freedom & FIT_K2 ? 0 : cv::CALIB_FIX_K2) | (freedom & FIT_K3 ? 0 : cv::CALIB_FIX_K3) |
         (freedom & FIT_CENTRE ? 0 : cv::CALIB_FIX_PRINCIPAL_POINT) |
         (freedom & FIT_ASPECT ? 0 : cv::CALIB_FIX_ASPECT_RATIO) |
         (freedom & FIT_TANGENTIAL ? 0 : cv::CALIB_ZERO_TANGENT_DIST);
}

} // namespace

gboolean chessboard_find(const Grey *picture, BoardSize size, Corner *corners) try {
  if (!search(picture, {size.columns, size.rows}, corners))
    return FALSE;
  /* A wide window is less noisy, but is misled where the outer squares have been trimmed. */
  const double pitch = chessboard_pitch(size, corners);
  const Points narrow =
      refined(picture, points_of(corners, size_t(size.columns) * size.rows), pitch / 3.5, 6);
  const Points wide = refined(picture, narrow, pitch / 2.3, 3);
  for (size_t i = 0; i < narrow.size(); i++) {
    const cv::Point2f best = cv::norm(wide[i] - narrow[i]) < agreement ? wide[i] : narrow[i];
    corners[i] = {best.x, best.y};
  }
  return TRUE;
} catch (const cv::Exception &) {
  return FALSE;
}

BoardSize chessboard_count(const Grey *picture) try {
  Points points;
  cv::Mat layout;
  if (!cv::findChessboardCornersSB(shrunk(picture, search_sides[0]), {3, 3}, points,
                                   cv::CALIB_CB_LARGER, layout))
    return {0, 0};
  return {std::max(layout.cols, layout.rows), std::min(layout.cols, layout.rows)};
} catch (const cv::Exception &) {
  return {0, 0};
}

gdouble chessboard_pitch(BoardSize size, const Corner *corners) {
  const Points points = points_of(corners, size_t(size.columns) * size.rows);
  double least = INFINITY;
  for (size_t i = 1; i < points.size(); i++) {
    if (i % size.columns)
      least = std::min(least, cv::norm(points[i] - points[i - 1]));
    if (i >= size_t(size.columns))
      least = std::min(least, cv::norm(points[i] - points[i - size.columns]));
  }
  return least;
}

gdouble chessboard_area(const Corner *corners, guint count) {
  Points hull;
  cv::convexHull(points_of(corners, count), hull);
  return cv::contourArea(hull);
}

gboolean chessboard_fit(const Corner *corners, guint boards, BoardSize size, gdouble square,
                        guint freedom, Fit *fit) try {
  GstClCamera *camera = &fit->camera;
  std::vector<cv::Point3f> grid;
  for (int y = 0; y < size.rows; y++)
    for (int x = 0; x < size.columns; x++)
      grid.emplace_back(x, y, 0);
  std::vector<Points> seen;
  for (guint i = 0; i < boards; i++)
    seen.push_back(points_of(corners + i * grid.size(), grid.size()));

  const double focal = std::max(camera->width, camera->height);
  cv::Mat matrix(cv::Matx33d(focal, 0, (camera->width - 1) / 2.0, 0, focal,
                             (camera->height - 1) / 2.0, 0, 0, 1));
  cv::Mat lens = cv::Mat::zeros(5, 1, CV_64F), doubts, errors;
  std::vector<cv::Mat> rvecs, tvecs;
  fit->rms = cv::calibrateCamera(std::vector<std::vector<cv::Point3f>>(boards, grid), seen,
                                 {camera->width, camera->height}, matrix, lens, rvecs, tvecs,
                                 doubts, cv::noArray(), errors, flags_of(freedom),
                                 {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 100, 1e-9});

  std::copy_n(matrix.ptr<double>(), 9, camera->matrix);
  std::copy_n(lens.ptr<double>(), 5, camera->lens);
  for (int i = 0; i < 3; i++) {
    camera->rvec[i] = rvecs[0].at<double>(i);
    camera->tvec[i] = tvecs[0].at<double>(i) * square;
  }
  camera->has_plane = TRUE;
  cv::Point worst;
  cv::minMaxLoc(errors, nullptr, &fit->worst_rms, nullptr, &worst);
  fit->worst = worst.y;
  fit->focal_doubt = freedom & FIT_FOCAL ? doubts.at<double>(1) / camera->matrix[4] : INFINITY;
  return std::isfinite(fit->rms) && std::min(camera->matrix[0], camera->matrix[4]) >= 1;
} catch (const cv::Exception &) {
  return FALSE;
}
