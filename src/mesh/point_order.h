/* Puts a large point cloud in spatial order. Scanners and filters leave points in any order, and a
 * frame would then wait for memory at every point that it draws or shades. */
#pragma once

#include "mesh/mesh.h"

/* For a mesh that owns its arrays, and has no levels or samples yet. It sorts the points of each
 * large batch along a Morton curve, and the vertices with them. A mesh that moves stays as it is.
 */
void point_order_sort(struct mesh *mesh);
