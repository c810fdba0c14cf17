/* SPDX-License-Identifier: MIT */
/* ==== Checking objects, materials and skeletons. ==== */

static inline const char *vpack__check_rigs(const vpack_file *f) {
  VPACK__EACH(vpack_skeleton, skeleton, f->skeletons, f->counts[VPACK_SKELETONS]) {
    const vpack_joint *joints = f->joints + skeleton->joints.first;
    VPACK__NAMED(skeleton);
    VPACK__REQUIRE(skeleton->joints.count, "a skeleton has no joints");
    VPACK__EACH(vpack_joint, joint, joints, skeleton->joints.count) {
      VPACK__NAMED(joint);
      VPACK__FINITE(joint->rest);
      VPACK__FINITE(joint->pose);
      VPACK__FINITE(joint->length);
      VPACK__REQUIRE(joint->parent == VPACK_NONE || joint->parent < (uint32_t)(joint - joints), "a joint comes before its parent");
    }
  }
  VPACK__EACH(vpack_skin, skin, f->skins, f->counts[VPACK_SKINS]) {
    VPACK__FINITE(skin->skeleton_to_mesh);
    VPACK__REQUIRE(skin->skeleton < f->counts[VPACK_SKELETONS], "a skeleton is missing");
    VPACK__REQUIRE(skin->inverse_binds.count == f->skeletons[skin->skeleton].joints.count, "a skin does not fit its skeleton");
  }
  VPACK__EACH(vpack_inverse_bind, matrix, f->inverse_binds, f->counts[VPACK_INVERSE_BINDS]) VPACK__FINITE(*matrix);
  return NULL;
}

static inline const char *vpack__check_objects(const vpack_file *f) {
  VPACK__EACH(vpack_object, object, f->objects, f->counts[VPACK_OBJECTS]) {
    VPACK__NAMED(object);
    VPACK__REQUIRE(object->levels.count && object->instances.count, "an object draws nothing");
    VPACK__REQUIRE(object->levels.count <= 16u, "an object has too many levels");
    VPACK__EACH(vpack_instance, instance, f->instances + object->instances.first, object->instances.count) {
      VPACK__FINITE(instance->transform);
      VPACK__REQUIRE(instance->object == (uint32_t)(object - f->objects), "an instance names the wrong object");
    }
  }
  VPACK__EACH(vpack_level, level, f->levels, f->counts[VPACK_LEVELS]) {
    uint32_t joints;
    VPACK__NAMED(level);
    VPACK__REQUIRE(level->mesh < f->counts[VPACK_MESHES], "a mesh is missing");
    VPACK__REQUIRE(level->bindings.count >= f->meshes[level->mesh].material_count, "a level lacks materials");
    joints = f->meshes[level->mesh].joint_count;
    VPACK__REQUIRE(joints ? level->skin < f->counts[VPACK_SKINS] : level->skin == VPACK_NONE, "a skin is missing");
    VPACK__REQUIRE(!joints || f->skins[level->skin].inverse_binds.count >= joints, "a skin lacks joints");
  }
  VPACK__EACH(uint32_t, material, f->bindings, f->counts[VPACK_BINDINGS])
    VPACK__REQUIRE(*material < f->counts[VPACK_MATERIALS], "a material is missing");
  VPACK__EACH(vpack_material, material, f->materials, f->counts[VPACK_MATERIALS]) {
    VPACK__NAMED(material);
    VPACK__FINITE(material->color);
  }
  return NULL;
}
