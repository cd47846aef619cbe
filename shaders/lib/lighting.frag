// Lights one point, in linear light, and tone maps it. Doing that here keeps the outputs at 8 bits
// a channel, which llvmpipe writes and reads far faster than floats.

layout(location = 0) out vec4 o_color;  // sRGB, premultiplied.
layout(location = 1) out vec4 o_glow;

#ifdef WITH_TRANSLUCENCY
// The share of each sRGB value behind that comes through. Alpha is 0 if it comes straight through,
// and else gives the width of its blur.
layout(location = 2) out vec4 o_transmittance;
layout(location = 3) out vec4 o_bend;  // Where it comes from, in 16 bits for each of x and y.

// Where a point is seen, in heights of the image from its centre.
vec2 lighting_image_place(vec3 position) {
    return (u_camera * (position - u_eye.xyz * u_eye.w)).xy * vec2(1.0, -1.0) /
           (pixel_size(position) * u_frame.image_height);
}

// Follows the view through glass. What it meets is looked up in the picture, but a ray that has
// turned far aside, or has been scattered, leaves the picture and sees the room instead. That is
// what makes clear glass show on a plain page.
void lighting_refract(Surface s, MaterialLayers layers, LitPoint point, inout Scattering light) {
    vec3 inward = refract(-point.view, s.normal, 1.0 / u_material.ior);
    light.transmitted *= exp(-u_material.absorption * layers.thickness);

    float density = saturate(2.0 * u_material.ior - 2.0), frost = s.roughness * s.roughness * density;
    float slant = 1.0 - saturate(dot(s.normal, point.view));
    float astray = density * smoothstep(0.12, 0.85, slant) * (layers.thickness > 0.0 ? 0.8 : 0.45);
    astray = mix(astray, 1.0, 0.3 * frost);
    vec3 outward = normalize(inward + 2.0 * (inward + point.view));
    vec3 room = light_specular(outward, max(s.roughness, 0.15), point.blur, 1.0, 1.0);
    light.reflected += light.transmitted * astray * room;
    light.transmitted *= 1.0 - astray;

    vec3 leaves = s.position + inward * layers.thickness;
    vec2 bend = lighting_image_place(leaves) - lighting_image_place(s.position);
    uvec2 steps = uvec2(clamp(bend, -1.0, 0.9999) * 32768.0 + 32768.5);
    float blur = 0.3 * frost;
    o_bend = vec4(uvec4(steps.x, steps.x >> 8, steps.y, steps.y >> 8) & 255u) / 255.0;
    bool is_straight = s.transmission == 0.0 || (layers.thickness == 0.0 && blur < 0.002);
    o_transmittance.a = is_straight ? 0.0 : (1.0 + 254.0 * sqrt(2.0 * blur)) / 255.0;
}
#endif

#ifdef WITH_EXPORT
// One colour that stands for the surface in a file, in 16 bits a channel.
void lighting_export(Surface s) {
    vec3 color = s.color / (1.0 + 16.0 * peak(s.emission)) + s.emission;
    float alpha = (u_material.alpha_cutoff < 0.0 ? s.alpha : 1.0) * (1.0 - 0.75 * s.transmission);
    uvec4 steps = uvec4(clamp(vec4(color, alpha), 0.0, 1.0) * 65535.0 + 0.5);
    o_color = vec4(steps >> 8) / 255.0;
    o_glow = vec4(steps & 255u) / 255.0;
}
#endif

void main() {
    PointRecord record = record_read();
    mat3 frame = material_frame(record);
    Surface s = material_surface(record, frame);
#ifdef SHADE
    Surface plain = s;
    SHADE(s);
#ifdef WITH_REGION
    s = region_fade_shading(plain, s, u_upright * record.rest);
#endif
    s.roughness = saturate(s.roughness);
#endif
#ifdef WITH_EXPORT
    lighting_export(s);
#else
    // A baked occlusion map already holds most of what the frame's depths would add.
    float open = mix(record.open, 1.0, u_material.occlusion_strength > 0.0 ? 0.6 : 0.0);
    LitPoint point = LitPoint(s.position, toward_eye(s.position), open, record.lit, record.curvature);
    MaterialLayers layers = material_layers(frame);
    Scattering light = brdf_scatter(s, layers, point);
#ifdef WITH_TRANSLUCENCY
    lighting_refract(s, layers, point, light);
#endif
    vec3 emission = s.emission * u_frame.exposure;
    vec3 shown = s.unlit ? min(s.color * u_frame.exposure + emission, 1.0)
                         : tone_curve(light.reflected * u_frame.exposure);
    float alpha = material_alpha(s);
    o_color = vec4(encode_srgb(shown), 1.0) * alpha;
    o_glow = vec4(emission / (4.0 + peak(emission)), 0.0) * alpha;
#ifdef WITH_TRANSLUCENCY
    // The result is exact over black and over white, and is interpolated between them.
    vec3 on_white = encode_srgb(min(light.reflected * u_frame.exposure + light.transmitted, 1.0));
    vec3 through = max(on_white - encode_srgb(shown), 0.0) * min(light.transmitted * 50.0, 1.0);
    o_transmittance.rgb = mix(vec3(1.0), s.unlit ? vec3(0.0) : through, alpha);
#elif defined(SHADE)
    o_color.a *= s.transmission > 0.0 ? 0.0 : 1.0;
#endif
#endif
}
