// The scene's light, from an environment map or from the studio. Directions are in effect space.
// `key_share` is the share of the studio's key light that arrives.

// What a white matte surface with this normal sends back.
vec3 light_diffuse(vec3 normal, float key_share) {
#ifdef WITH_ENVIRONMENT
    return environment_diffuse(normal);
#else
    return studio_diffuse(u_frame.studio * normal, key_share);
#endif
}

// The light from around a direction, as a surface of this roughness gathers it. `blur` widens it by
// about that many radians. `open` dims all but the studio's highlights.
vec3 light_specular(vec3 direction, float roughness, float blur, float open, float key_share) {
    float alpha = roughness * roughness, square = alpha * alpha + 0.8 * blur * blur;
#ifdef WITH_ENVIRONMENT
    return environment_specular(direction, sqrt(sqrt(square))) * open;
#else
    vec3 r = u_frame.studio * direction;
    vec3 glossy = studio_specular(r, alpha, 1.8 * square, open, key_share);
    return mix(glossy, studio_diffuse(r, key_share) * open, alpha * alpha);
#endif
}

// The shaded side of a coloured object is lit by what bounces off the rest of it, which keeps it
// rich instead of grey. An environment map stands as it is.
vec3 light_bounce(vec3 normal, vec3 color) {
#ifdef WITH_ENVIRONMENT
    return vec3(0.0);
#else
    return (color + peak(-color)) * (0.36 * saturate(0.8 - dot(u_frame.studio * normal, STUDIO_KEY)));
#endif
}

// The studio's lights fall off across the model, which tells parallel faces apart.
float light_falloff(vec3 position) {
#ifdef WITH_ENVIRONMENT
    return 1.0;
#else
    return 1.0 + clamp(dot(position, u_frame.falloff), -0.2, 0.2);
#endif
}

// For effects: the light from a direction in the camera's axes.
vec3 studio_reflection(vec3 direction, float roughness) {
    return light_specular(direction * u_camera, roughness, 0.0, 1.0, 1.0);
}
