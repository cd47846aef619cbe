// A glTF material at one point: its factors times its maps.

// What an effect's shade function does not see.
struct MaterialLayers {
    vec3 specular_color;
    float specular;
    vec3 sheen;
    float sheen_roughness;
    float clearcoat, clearcoat_roughness;
    vec3 clearcoat_normal;
    float iridescence, film_thickness;
    float anisotropy;
    vec3 across_grain;
    float thickness;
};

// Points and lines have no sides, and often no normal. Then a line faces the eye, and a point is
// shaded as a small sphere.
vec3 material_normal(PointRecord record) {
#ifdef WITH_LOOSE
    vec3 facing = toward_eye(record.position), own = record.normal;
    vec3 made_up = facing + vec3(0.6 * record.tangent.xy, 0.0) * u_camera;
    return unit(dot(own, own) < 0.01 ? made_up : faceforward(own, -facing, own));
#else
    return unit(record.normal);
#endif
}

// The tangent, bitangent and normal on the side that is seen. Without a tangent, the first two are
// zero, and a normal map changes nothing.
mat3 material_frame(PointRecord record) {
    vec3 normal = material_normal(record);
    vec3 tangent = record.tangent.xyz - normal * dot(normal, record.tangent.xyz);
    tangent *= inversesqrt(dot(tangent, tangent) + 1e-9);
    return mat3(tangent, cross(normal, tangent) * record.tangent.w, normal) * (record.front ? 1.0 : -1.0);
}

vec3 material_bumped(mat3 frame, int map, float scale) {
#if defined(WITH_MAPS) && !defined(WITH_LOOSE)
    return unit(frame * ((record_map(map).xyz * 2.0 - 1.0) * vec3(scale, scale, 1.0)));
#else
    return frame[2];
#endif
}

Surface material_surface(PointRecord record, mat3 frame) {
    vec4 base = u_material.base_color * vec4(record_color_map(MAP_BASE_COLOR), record_map(MAP_BASE_COLOR).a);
    vec4 color = clamp(record.color, 0.0, 1.0);
#ifdef WITH_SRGB_COLORS
    color.rgb = decode_srgb(color.rgb);
#endif
    base *= color;
    vec2 metallic_roughness = vec2(u_material.metallic, u_material.roughness);
    float occlusion = record.front ? 1.0 : u_back_light * u_back_light;
#ifdef WITH_MAPS
    metallic_roughness *= mix(vec2(1.0), record_map(MAP_METALLIC_ROUGHNESS).bg, u_material.mapped);
    occlusion *= mix(1.0, record_map(MAP_OCCLUSION).r, u_material.occlusion_strength);
#endif
#ifdef WITH_UNLIT
    const bool unlit = true;
#else
    const bool unlit = false;
#endif
    vec3 normal = material_bumped(frame, MAP_NORMAL, u_material.normal_scale);
    return Surface(record.position, normal, record.front, base.rgb, mix(1.0, base.a, u_material.has_alpha),
                   metallic_roughness.x, metallic_roughness.y, occlusion,
                   u_material.emissive * record_color_map(MAP_EMISSIVE), unlit, record.data, record.piece,
                   u_material.transmission.x * record_map(MAP_TRANSMISSION).r);
}

MaterialLayers material_layers(mat3 frame) {
    MaterialConstants m = u_material;
    vec3 grain = record_map(MAP_ANISOTROPY).xyz;
    vec2 direction = mix(vec2(1.0, 0.0), grain.xy * 2.0 - 1.0, m.anisotropy.w);
    direction = mat2(m.anisotropy.yz, -m.anisotropy.z, m.anisotropy.y) * direction;
    return MaterialLayers(
        m.specular.rgb * record_color_map(MAP_SPECULAR_COLOR), m.specular.a * record_map(MAP_SPECULAR).a,
        m.sheen.rgb * record_color_map(MAP_SHEEN_COLOR), m.sheen.a * record_map(MAP_SHEEN_ROUGHNESS).a,
        m.clearcoat.x * record_map(MAP_CLEARCOAT).r, m.clearcoat.y * record_map(MAP_CLEARCOAT_ROUGHNESS).g,
        material_bumped(frame, MAP_CLEARCOAT_NORMAL, m.clearcoat.z),
        m.iridescence.x * record_map(MAP_IRIDESCENCE).r,
        mix(m.iridescence.z, m.iridescence.w, record_map(MAP_IRIDESCENCE_THICKNESS).g),
        m.anisotropy.x * grain.z, unit(frame * vec3(-direction.y, direction.x, 0.0)),
        m.transmission.y * record_map(MAP_THICKNESS).g);
}

float material_alpha(Surface s) {
    return u_material.alpha_cutoff < 0.0 ? saturate(s.alpha) : step(u_material.alpha_cutoff, s.alpha);
}
