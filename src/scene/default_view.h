/* The direction from which a model is seen when a request has no camera field. */
#pragma once

#include "mesh/mesh.h"
#include "scene/scene.h"

/* Changes the scene's yaw and pitch if they would show little of the model. */
void default_view_choose(struct scene *scene, const struct mesh_info *rest);
