"""Writes STEP files (ISO 10303-21, AP214) as the CAx-IF recommended practices lay them out."""

from typing import NamedTuple

import numpy as np

from support import shapes

HEADER = """ISO-10303-21;
HEADER;
FILE_DESCRIPTION((''),'2;1');
FILE_NAME('','2020-01-01T00:00:00',(''),(''),'','','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }'));
ENDSEC;
DATA;
"""
METRES = {"mm": 0.001, "m": 1, "inch": 0.0254}


class Product(NamedTuple):
    definition: str
    representation: str


def listed(items):
    return f"({','.join(items)})"


def reals(values):
    return listed(f"{value:.15E}" for value in values)


class File:
    """Methods that add an entity return its reference, such as "#12"."""

    def __init__(self, unit="mm"):
        self.lines, self.styles = [], []
        self.application = self.add("APPLICATION_CONTEXT('automotive design')")
        self.context = self.unit_context(unit)
        self.origin = self.axes()

    def add(self, entity):
        self.lines.append(f"#{len(self.lines) + 1}={entity};\n")
        return f"#{len(self.lines)}"

    def write(self):
        if self.styles:
            self.add(
                "MECHANICAL_DESIGN_GEOMETRIC_PRESENTATION_REPRESENTATION"
                f"('',{listed(self.styles)},{self.context})"
            )
        return (HEADER + "".join(self.lines) + "ENDSEC;\nEND-ISO-10303-21;\n").encode()

    def unit_context(self, unit):
        prefix = "$" if unit == "m" else ".MILLI."
        length = self.add(f"(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({prefix},.METRE.))")
        if unit == "inch":
            measure = self.add(f"LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),{length})")
            powers = self.add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)")
            length = self.add(
                f"(CONVERSION_BASED_UNIT('INCH',{measure})LENGTH_UNIT()NAMED_UNIT({powers}))"
            )
        angle = self.add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
        solid = self.add("(NAMED_UNIT(*)SI_UNIT($,.STERADIAN.)SOLID_ANGLE_UNIT())")
        error = self.add(f"UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE(1.E-7),{length},'','')")
        return self.add(
            f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT(({error}))"
            f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle},{solid}))REPRESENTATION_CONTEXT('',''))"
        )

    def point(self, at):
        return self.add(f"CARTESIAN_POINT('',{reals(at)})")

    def axes(self, at=(0, 0, 0), z=(0, 0, 1), x=(1, 0, 0)):
        z, x = (self.add(f"DIRECTION('',{reals(axis)})") for axis in (z, x))
        return self.add(f"AXIS2_PLACEMENT_3D('',{self.point(at)},{z},{x})")

    def face(self, surface, loops, forward=True):
        bounds = listed(self.add(f"FACE_BOUND('',{loop},.T.)") for loop in loops)
        return self.add(f"ADVANCED_FACE('',{bounds},{surface},.{'FT'[forward]}.)")

    def solid(self, faces):
        shell = self.add(f"CLOSED_SHELL('',{listed(faces)})")
        return self.add(f"MANIFOLD_SOLID_BREP('',{shell})")

    def vertex(self, at):
        return self.add(f"VERTEX_POINT('',{self.point(at)})")

    def loop(self, *edges):
        """Each edge is a reference, and whether the loop runs along it."""
        used = (self.add(f"ORIENTED_EDGE('',*,*,{e},.{'FT'[along]}.)") for e, along in edges)
        return self.add(f"EDGE_LOOP('',{listed(used)})")

    def box_faces(self, size=(1, 1, 1)):
        """The faces of a box from the origin to `size`, in the order of shapes.BOX_QUADS."""
        corners = np.where(np.array(shapes.BOX_CORNERS) > 0, size, 0)
        vertices, edges, faces = [self.vertex(corner) for corner in corners], {}, []
        for quad in shapes.BOX_QUADS:
            sides = [(quad[k - 1], quad[k]) for k in range(4)]
            for a, b in (side for side in map(sorted, sides) if tuple(side) not in edges):
                along = self.add(f"DIRECTION('',{reals(corners[b] - corners[a])})")
                vector = self.add(f"VECTOR('',{along},1.)")
                line = self.add(f"LINE('',{self.point(corners[a])},{vector})")
                edges[a, b] = self.add(f"EDGE_CURVE('',{vertices[a]},{vertices[b]},{line},.T.)")
            a, b, c = corners[list(quad[:3])]
            plane = self.add(f"PLANE('',{self.axes(a, np.cross(b - a, c - a), b - a)})")
            loop = self.loop(*((edges[tuple(sorted(s))], bool(s[0] < s[1])) for s in sides))
            faces.append(self.face(plane, [loop]))
        return faces

    def box(self, size=(1, 1, 1)):
        return self.solid(self.box_faces(size))

    def circle(self, radius, height=0):
        return self.add(f"CIRCLE('',{self.axes((0, 0, height))},{radius:E})")

    def cylinder(self, radius, height):
        rims, caps = [], []
        for z, is_top in ((0, False), (height, True)):
            start = self.vertex((radius, 0, z))
            rims.append(self.add(f"EDGE_CURVE('',{start},{start},{self.circle(radius, z)},.T.)"))
            plane = self.add(f"PLANE('',{self.axes((0, 0, z))})")
            caps.append(self.face(plane, [self.loop((rims[-1], is_top))], is_top))
        wall = self.add(f"CYLINDRICAL_SURFACE('',{self.origin},{radius:E})")
        loops = [self.loop((rims[0], True)), self.loop((rims[1], False))]
        return self.solid([*caps, self.face(wall, loops)])

    def sphere(self, radius):
        surface = self.add(f"SPHERICAL_SURFACE('',{self.origin},{radius:E})")
        pole = self.add(f"VERTEX_LOOP('',{self.vertex((0, 0, -radius))})")
        return self.solid([self.face(surface, [pole])])

    def product(self, name, *items, kind="ADVANCED_BREP_", context=None):
        """A part made of `items`, or an assembly when there are none."""
        use = self.add(f"PRODUCT_CONTEXT('',{self.application},'mechanical')")
        product = self.add(f"PRODUCT('{name}','{name}','',({use}))")
        version = self.add(f"PRODUCT_DEFINITION_FORMATION('','',{product})")
        stage = self.add(
            f"PRODUCT_DEFINITION_CONTEXT('part definition',{self.application},'design')"
        )
        definition = self.add(f"PRODUCT_DEFINITION('design','',{version},{stage})")
        representation = self.add(
            f"{kind if items else ''}SHAPE_REPRESENTATION"
            f"('',{listed([self.origin, *items])},{context or self.context})"
        )
        shape = self.add(f"PRODUCT_DEFINITION_SHAPE('','',{definition})")
        self.add(f"SHAPE_DEFINITION_REPRESENTATION({shape},{representation})")
        return Product(definition, representation)

    def place(self, assembly, product, *axes):
        """Puts an instance in an assembly, and returns the instance's shape."""
        usage = self.add(
            f"NEXT_ASSEMBLY_USAGE_OCCURRENCE('{len(self.lines)}','','',"
            f"{assembly.definition},{product.definition},$)"
        )
        move = self.add(f"ITEM_DEFINED_TRANSFORMATION('','',{self.origin},{self.axes(*axes)})")
        relation = self.add(
            f"(REPRESENTATION_RELATIONSHIP('','',{product.representation},{assembly.representation})"
            f"REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({move})"
            "SHAPE_REPRESENTATION_RELATIONSHIP())"
        )
        shape = self.add(f"PRODUCT_DEFINITION_SHAPE('','',{usage})")
        self.add(f"CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({relation},{shape})")
        return shape

    def paint(self, item, rgb, transparency=None, instance=None):
        """Gives an sRGB colour from 0 to 1 to a solid or a face, or to one instance of a solid."""
        color = self.add(f"COLOUR_RGB('',{reals(rgb)[1:-1]})")
        fill = self.add(f"FILL_AREA_STYLE_COLOUR('',{color})")
        area = self.add(f"FILL_AREA_STYLE('',({fill}))")
        looks = [self.add(f"SURFACE_STYLE_FILL_AREA({area})")]
        if transparency:
            clear = self.add(f"SURFACE_STYLE_TRANSPARENT({transparency:E})")
            looks.append(
                self.add(
                    f"SURFACE_STYLE_RENDERING_WITH_PROPERTIES(.NORMAL_SHADING.,{color},({clear}))"
                )
            )
        side = self.add(f"SURFACE_SIDE_STYLE('',{listed(looks)})")
        usage = self.add(f"SURFACE_STYLE_USAGE(.BOTH.,{side})")
        if instance:
            scope = self.add(f"SHAPE_REPRESENTATION('',({self.origin}),{self.context})")
            self.add(f"SHAPE_DEFINITION_REPRESENTATION({instance},{scope})")
            style = self.add(f"PRESENTATION_STYLE_BY_CONTEXT(({usage}),{scope})")
        else:
            style = self.add(f"PRESENTATION_STYLE_ASSIGNMENT(({usage}))")
        self.styles.append(self.add(f"STYLED_ITEM('',({style}),{item})"))
        return self.styles[-1]


def cube(unit="mm", size=(1, 2, 3)):
    file = File(unit)
    file.product("cube", file.box(size))
    return file.write()


def chain(levels, copies, cyclic=False):
    """Assemblies that each hold `copies` of the next, down to a box."""
    file = File()
    products = [file.product("box", file.box())]
    for level in range(levels):
        products.append(file.product(f"level {level}"))
        for copy in range(copies):
            at = np.roll([2 * copy * copies ** (level // 3), 0, 0], level)
            file.place(products[-1], products[-2], at.astype(float))
    if cyclic:
        file.place(products[1], products[-2])
    return file.write()
