"""A path tracer for cylinders on a plane, compiled for the CPU or the GPU by Dr.Jit.

Dr.Jit is Mitsuba's compiler. Mitsuba itself renders one scene per kernel; this kernel reads its
scenes from arrays, so it is compiled once and each launch renders a batch of them.
"""

import math
from collections.abc import Mapping
from typing import Any

import drjit
import torch
from torch import Tensor

from training.chips import lighting
from training.chips.patterns import (
    EDGE_COLUMNS,
    EDGE_ROWS,
    FACE_PX,
    PATTERN_TEXELS,
    SLOT_BITS,
    UNIT_SHADE,
    Slot,
)
from training.chips.scenes import MAX_CYLINDERS, MAX_DESIGNS, MAX_GROUPS, SCENE_PX
from training.chips.surfaces import SURFACE_PX

dr: Any = drjit
SCENE_INPUTS = "cylinders", "groups", "group_count", "camera", "surface", "lighting", "colours"
_MISS, _SURFACE = MAX_CYLINDERS + 1, MAX_CYLINDERS
_FAR_MM = 1e6
_MAX_BOUNCES = 2
# Multiples of lighting.LIGHT_COUNT, for the lights take turns.
_SURFACE_SAMPLES, _OBJECT_SAMPLES = 6, 24
# Increments of a low-discrepancy sequence in the pixel, on the light and over the hemisphere.
_INCREMENTS = 0.7548777, 0.5698403, 0.4142136, 0.7320508, 0.618034, 0.3027756


class PathTracer:
    def __init__(self, patterns: Tensor, surfaces: Tensor) -> None:
        """`patterns` holds texels, and `surfaces` RGB packed into int32, both on the device."""
        self._types: Any = dr.cuda if patterns.is_cuda else dr.llvm
        self._patterns = self._types.Int(patterns.int().flatten())
        self._surfaces = self._types.Int(surfaces.flatten())
        self._arrays: dict[str, Any] = {}
        self._widths: dict[str, int] = {}

    def render_scenes(
        self, scenes: Mapping[str, Tensor], seed: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Linear RGB of each scene and of its bare surface, and the cylinder at each pixel."""
        types, count = self._types, len(scenes["camera"])
        self._arrays = {name: types.Float(scenes[name].flatten()) for name in SCENE_INPUTS}
        self._widths = {name: scenes[name][0].numel() for name in SCENE_INPUTS}
        pixel = dr.arange(types.UInt, count * SCENE_PX**2)
        scene = pixel // SCENE_PX**2
        x, y = types.Float(pixel % SCENE_PX), types.Float(pixel // SCENE_PX % SCENE_PX)
        key = dr.opaque(types.UInt, seed)

        def add_sample(index: Any, limit: Any, total: Any, bare: Any, _: Any) -> tuple[Any, ...]:
            step = types.Float(index)
            uniforms = [
                _get_fraction(self._hash(pixel, key * 8 + axis) + step * increment)
                for axis, increment in enumerate(_INCREMENTS)
            ]
            origin = self._read_vector("camera", scene, 0)
            point = types.Array3f(x + uniforms[0], y + uniforms[1], 1)
            rows = [dr.dot(self._read_vector("camera", scene, at), point) for at in (3, 6, 9)]
            direction = dr.normalize(types.Array3f(*rows))
            path_key = pixel * 64 + index + key * 0x9E3779B1
            radiance, hit = self._trace(scene, origin, direction, index, path_key, uniforms[2:])
            bare += self._shade_surface(scene, origin, direction)
            limit = dr.select(hit < _SURFACE, _OBJECT_SAMPLES, limit)
            return index + 1, limit, total + radiance, bare, hit

        zero = dr.zeros(types.UInt, dr.width(pixel))
        _, limit, total, bare, hit = dr.while_loop(
            (zero, zero + _SURFACE_SAMPLES, types.Array3f(0), types.Array3f(0), types.UInt(zero)),
            lambda index, limit, *_: index < limit,
            add_sample,
        )
        outputs = [*(total / types.Float(limit)), *(bare / types.Float(limit)), types.Float(hit)]
        dr.eval(outputs)
        dr.sync_thread()
        planes = torch.stack([output.torch() for output in outputs])
        planes = planes.view(-1, count, SCENE_PX, SCENE_PX).transpose(0, 1).nan_to_num(0, 0, 0)
        return planes[:, :3], planes[:, 3:6], planes[:, 6].long()

    def _hash(self, value: Any, salt: Any) -> Any:
        """A uniform number in [0, 1)."""
        value = value * 747796405 + salt * 0x85EBCA6B + 2891336453
        for multiplier in 0x7FEB352D, 0x846CA68B:
            value = (value ^ (value >> 16)) * multiplier
        return self._types.Float((value ^ (value >> 16)) >> 8) / 2**24

    def _read_scalar(self, name: str, scene: Any, offset: Any) -> Any:
        return dr.gather(self._types.Float, self._arrays[name], scene * self._widths[name] + offset)

    def _read_vector(self, name: str, scene: Any, offset: Any) -> Any:
        return self._types.Array3f([self._read_scalar(name, scene, offset + i) for i in range(3)])

    def _read_packet(self, name: str, index: Any) -> tuple[Any, Any]:
        """Four consecutive values, as a vector and a scalar."""
        packet = dr.gather(self._types.Array4f, self._arrays[name], index)
        return self._types.Array3f(packet.x, packet.y, packet.z), packet.w

    def _intersect(self, scene: Any, origin: Any, direction: Any) -> tuple[Any, Any]:
        """The distance to the nearest hit, and the cylinder's index, _SURFACE or _MISS."""
        types, inverse = self._types, 1 / direction

        def test_cylinder(index: Any, end: Any, nearest: Any, hit: Any) -> tuple[Any, ...]:
            record = (scene * MAX_CYLINDERS + index) * 4
            centre, radius = self._read_packet("cylinders", record)
            axis, half_height = self._read_packet("cylinders", record + 1)
            offset = origin - centre
            height, slope = dr.dot(offset, axis), dr.dot(direction, axis)
            offset, radial = offset - height * axis, direction - slope * axis
            speed = dr.squared_norm(radial) + 1e-12
            closest = -dr.dot(offset, radial) / speed
            chord = (radius * radius - dr.squared_norm(offset + closest * radial)) / speed
            half_chord, middle = dr.safe_sqrt(chord), -height / slope
            half_slab = dr.abs(half_height / slope)
            entry = dr.maximum(closest - half_chord, middle - half_slab)
            leave = dr.minimum(closest + half_chord, middle + half_slab)
            is_hit = (chord > 0) & (entry < leave) & (entry > 0) & (entry < nearest)
            return index + 1, end, dr.select(is_hit, entry, nearest), dr.select(is_hit, index, hit)

        def test_group(group: Any, nearest: Any, hit: Any) -> tuple[Any, ...]:
            low, start = self._read_packet("groups", (scene * MAX_GROUPS + group) * 2)
            high, end = self._read_packet("groups", (scene * MAX_GROUPS + group) * 2 + 1)
            low, high = (low - origin) * inverse, (high - origin) * inverse
            entry, leave = dr.max(dr.minimum(low, high)), dr.min(dr.maximum(low, high))
            end = dr.select((entry <= leave) & (leave > 0) & (entry < nearest), end, 0)
            state = types.UInt(start), types.UInt(end), nearest, hit
            *_, nearest, hit = dr.while_loop(state, lambda i, end, *_: i < end, test_cylinder)
            return group + 1, nearest, hit

        is_down = direction.z < 0
        nearest = dr.select(is_down, -origin.z * inverse.z, _FAR_MM)
        hit = dr.select(is_down, types.UInt(_SURFACE), _MISS)
        group_count = types.UInt(self._read_scalar("group_count", scene, 0))
        state = scene * 0, nearest, hit
        _, nearest, hit = dr.while_loop(state, lambda group, *_: group < group_count, test_group)
        return nearest, hit

    def _sample_surface_texture(self, index: Any, u: Any, v: Any) -> Any:
        types = self._types
        u, v = (
            dr.abs(_get_fraction(w / (2 * SURFACE_PX)) * 2 - 1) * (SURFACE_PX - 0.01)
            for w in (u, v)
        )
        u, v = (dr.minimum(types.UInt(w), SURFACE_PX - 1) for w in (u, v))
        texel = dr.gather(
            types.Int, self._surfaces, (types.UInt(index) * SURFACE_PX + v) * SURFACE_PX + u
        )
        channels = [types.Float(texel >> shift & 255) for shift in (0, 8, 16)]
        return (types.Array3f(*channels) / 255 + 1e-4) ** 2.2

    def _get_surface_albedo(self, scene: Any, point: Any) -> Any:
        index, cos, sin, u, v = (self._read_scalar("surface", scene, at) for at in range(5))
        u, v = u + cos * point.x + sin * point.y, v + sin * point.x - cos * point.y
        tint = self._read_vector("surface", scene, 7)
        return dr.minimum(self._sample_surface_texture(index, u, v) * tint, 0.95)

    def _shade_surface(self, scene: Any, origin: Any, direction: Any) -> Any:
        """The unshadowed surface's radiance, which is its albedo under the normalised lighting."""
        return self._get_surface_albedo(scene, origin - direction * (origin.z / direction.z))

    def _get_material(self, scene: Any, point: Any, hit: Any) -> tuple[Any, ...]:
        """Albedo, geometric normal, shading normal, gloss and roughness."""
        types, is_cylinder = self._types, hit < _SURFACE
        record = (scene * MAX_CYLINDERS + dr.select(is_cylinder, hit, 0)) * 4
        centre, radius = self._read_packet("cylinders", record)
        axis, half_height = self._read_packet("cylinders", record + 1)
        (turn, pattern, design), shade = self._read_packet("cylinders", record + 2)
        (bevel, gloss, roughness), seam = self._read_packet("cylinders", record + 3)
        height = dr.dot(point - centre, axis)
        radial = (point - centre - height * axis) / radius
        distance, level = dr.norm(radial), dr.clip(height / half_height, -1, 1)
        to_rim, to_face = (1 - distance) * radius, half_height - dr.abs(height)
        is_face = to_face < to_rim
        tangent = dr.normalize(dr.cross(axis, types.Array3f(0.01, 0.9, 0.1)))
        angle = dr.atan2(dr.dot(radial, tangent), dr.dot(radial, dr.cross(axis, tangent))) + turn
        sin, cos = dr.sincos(angle)

        def to_texel(fraction: Any, size: int) -> Any:
            return dr.minimum(types.UInt(dr.clip(fraction, 0, 1) * size), size - 1)

        u, v = (to_texel(0.5 + 0.5 * distance * w, FACE_PX) for w in (cos, sin))
        row = to_texel(0.5 - 0.5 * level, EDGE_ROWS)
        column = to_texel(_get_fraction(angle / math.tau), EDGE_COLUMNS)
        offset = dr.select(is_face, v * FACE_PX + u, FACE_PX**2 + row * EDGE_COLUMNS + column)
        texel = types.UInt(
            dr.gather(types.Int, self._patterns, types.UInt(pattern) * PATTERN_TEXELS + offset)
        )
        slot = (scene * MAX_DESIGNS + types.UInt(design)) * len(Slot) + (texel & len(Slot) - 1)
        albedo = self._read_packet("colours", slot)[0] * shade
        albedo *= types.Float(texel >> SLOT_BITS) / UNIT_SHADE
        albedo *= dr.select(is_face, 1, 1 - seam * dr.clip(dr.abs(level - 0.1) * 2 - 1, 0, 1))
        outwards, upwards = radial / (distance + 1e-6), axis * dr.sign(height)
        normal = dr.select(is_face, upwards, outwards)
        rounding = dr.clip(
            1 - dr.maximum(to_rim, to_face) / (bevel * dr.minimum(half_height, 2)), 0, 1
        )
        rounded = dr.normalize(normal + rounding * dr.select(is_face, outwards, upwards))
        up = types.Array3f(0, 0, 1)
        return (
            dr.select(
                is_cylinder, dr.minimum(albedo, 0.95), self._get_surface_albedo(scene, point)
            ),
            dr.select(is_cylinder, normal, up),
            dr.select(is_cylinder, rounded, up),
            dr.select(is_cylinder, gloss, self._read_scalar("surface", scene, 5)),
            dr.select(is_cylinder, roughness, self._read_scalar("surface", scene, 6)),
        )

    def _sample_sphere(self, u: Any, v: Any) -> Any:
        z = 1 - 2 * u
        sin, cos = dr.sincos(math.tau * v)
        return self._types.Array3f(dr.safe_sqrt(1 - z * z) * cos, dr.safe_sqrt(1 - z * z) * sin, z)

    def _trace(
        self, scene: Any, origin: Any, direction: Any, sample: Any, key: Any, uniforms: list[Any]
    ) -> tuple[Any, Any]:
        """One path's radiance, and its first hit."""
        types = self._types

        def extend_path(
            depth: Any, origin: Any, direction: Any, throughput: Any, radiance: Any, first: Any
        ) -> tuple[Any, ...]:
            distance, hit = self._intersect(scene, origin, direction)
            point, is_first = origin + distance * direction, depth == 0
            horizon = self._read_vector("lighting", scene, lighting.HORIZON)
            zenith = self._read_vector("lighting", scene, lighting.ZENITH)
            sky = dr.lerp(horizon, zenith, direction.z)
            is_done = hit == _MISS

            def scatter() -> tuple[Any, ...]:
                albedo, normal, rounded, gloss, roughness = self._get_material(scene, point, hit)
                start = point + 0.01 * normal
                u = [
                    dr.select(is_first, w, self._hash(key, depth * 8 + i))
                    for i, w in enumerate(uniforms)
                ]
                light = (sample + depth) % lighting.LIGHT_COUNT * lighting.LIGHT_WIDTH
                spread = self._read_scalar("lighting", scene, light + 3)
                to_light = self._read_vector("lighting", scene, light)
                to_light = dr.normalize(to_light + spread * self._sample_sphere(u[0], u[1]))
                is_lit = self._intersect(scene, start, to_light)[1] == _MISS
                reflectance = albedo * dr.maximum(dr.dot(rounded, to_light), 0)
                reflectance += gloss * _evaluate_ggx(rounded, -direction, to_light, roughness)
                intensity = self._read_vector("lighting", scene, light + 4) * lighting.LIGHT_COUNT
                direct = dr.select(is_lit, reflectance * intensity, 0)
                ambient = self._read_vector("lighting", scene, lighting.AMBIENT)
                direct += dr.select(is_first, albedo * ambient * (0.8 + 0.2 * rounded.z), 0)
                cosine = dr.dot(rounded, -direction)
                is_mirrored = self._hash(key, depth * 8 + 7) < gloss * _evaluate_fresnel(cosine) * (
                    1 - roughness
                )
                scattered = self._sample_sphere(u[2], u[3])
                mirrored = direction + 2 * cosine * rounded + roughness * scattered
                outgoing = dr.normalize(
                    dr.select(is_mirrored, mirrored, rounded + 0.999 * scattered)
                )
                outgoing -= 2 * normal * dr.minimum(dr.dot(outgoing, normal), 0)
                return start, outgoing, dr.select(is_mirrored, 1, albedo), direct

            start, outgoing, attenuation, emitted = dr.if_stmt(
                (), is_done, lambda: (origin, direction, types.Array3f(0), sky), scatter
            )
            return (
                dr.select(is_done, _MAX_BOUNCES, depth) + 1,
                start,
                outgoing,
                throughput * attenuation,
                radiance + throughput * emitted,
                dr.select(is_first, hit, first),
            )

        state = scene * 0, origin, direction, types.Array3f(1), types.Array3f(0), scene * 0
        *_, radiance, first = dr.while_loop(
            state, lambda depth, *_: depth <= _MAX_BOUNCES, extend_path
        )
        return radiance, first


def _get_fraction(value: Any) -> Any:
    return value - dr.floor(value)


def _evaluate_fresnel(cosine: Any) -> Any:
    return 0.04 + 0.96 * (1 - dr.clip(cosine, 0, 1)) ** 5


def _evaluate_ggx(normal: Any, to_eye: Any, to_light: Any, roughness: Any) -> Any:
    """Pi times the specular BRDF times the light's cosine, limited to suppress fireflies."""
    half, alpha_squared = dr.normalize(to_eye + to_light), roughness * roughness
    distribution = alpha_squared / (dr.dot(normal, half) ** 2 * (alpha_squared - 1) + 1) ** 2
    light_cosine, eye_cosine = (dr.maximum(dr.dot(normal, w), 0) for w in (to_light, to_eye))
    visibility = 0.5 / (
        dr.lerp(2 * light_cosine * eye_cosine, light_cosine + eye_cosine, roughness) + 1e-4
    )
    return dr.minimum(
        distribution * visibility * light_cosine * _evaluate_fresnel(dr.dot(half, to_eye)), 2
    )
