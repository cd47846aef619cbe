#include "import/step/occt.h"

#include <BRepBndLib.hxx>
#include <BRepMesh_IncrementalMesh.hxx>
#include <BRep_Tool.hxx>
#include <STEPCAFControl_Reader.hxx>
#include <STEPConstruct_UnitContext.hxx>
#include <Standard_Version.hxx>
#include <StdPrs_ToolTriangulatedShape.hxx>
#include <StepBasic_ProductDefinition.hxx>
#include <StepData_StepModel.hxx>
#include <StepGeom_GeomRepContextAndGlobUnitAssCtxAndGlobUncertaintyAssCtx.hxx>
#include <StepGeom_GeometricRepresentationContextAndGlobalUnitAssignedContext.hxx>
#include <StepRepr_AssemblyComponentUsage.hxx>
#include <StepRepr_GlobalUnitAssignedContext.hxx>
#include <StepShape_Face.hxx>
#include <TDF_ChildIterator.hxx>
#include <TDataStd_Name.hxx>
#include <TDocStd_Document.hxx>
#include <TopoDS.hxx>
#include <TopoDS_Face.hxx>
#include <TopoDS_Iterator.hxx>
#include <Transfer_TransientProcess.hxx>
#include <XCAFDoc_ColorTool.hxx>
#include <XCAFDoc_DocumentTool.hxx>
#include <XCAFDoc_ShapeTool.hxx>
#include <XCAFPrs.hxx>
#include <XCAFPrs_Style.hxx>
#include <XSControl_TransferReader.hxx>
#include <XSControl_WorkSession.hxx>
#include <cerrno>
#include <vector>
#if OCC_VERSION_HEX >= 0x070800
#include <StepData_Factors.hxx>
#endif

namespace
{

/* How far triangles may stray from a surface, as a share of the part's diagonal, and how many
 * radians a curve may turn at one vertex. The first is half a pixel when the part is 1080 high. */
constexpr double DEFLECTION = 0.5 / 1080, ANGLE = 0.3;

struct Stopped {
};

struct MemoryBuffer : std::streambuf {
    MemoryBuffer(char *text, size_t size)
    {
        setg(text, text, text + size);
    }
};

/* Open CASCADE catches its own failures to allocate, and goes on without what it was making. */
void check_memory()
{
    if (errno == ENOMEM)
        throw std::bad_alloc();
}

template <class Context> void note_unit(const Handle(Standard_Transient) & entity, double &unit)
{
    auto context = Handle(Context)::DownCast(entity);
    if (!context || !context->GlobalUnitAssignedContext())
        return;
    STEPConstruct_UnitContext units;
#if OCC_VERSION_HEX >= 0x070800
    units.ComputeFactors(context->GlobalUnitAssignedContext(), StepData_Factors());
#else
    units.ComputeFactors(context->GlobalUnitAssignedContext());
#endif
    /* A file whose parts differ in their units is given in millimetres. */
    if (units.LengthDone())
        unit = unit == 0 || unit == units.LengthFactor() ? units.LengthFactor() : 1;
}

void list_entities(const StepData_StepModel &model, const occt_sink &sink, occt_summary &summary)
{
    for (int i = 1; i <= model.NbEntities(); i++) {
        const auto &entity = model.Value(i);
        note_unit<StepGeom_GeomRepContextAndGlobUnitAssCtxAndGlobUncertaintyAssCtx>(entity,
                                                                                    summary.unit);
        note_unit<StepGeom_GeometricRepresentationContextAndGlobalUnitAssignedContext>(
            entity, summary.unit);
        auto usage = Handle(StepRepr_AssemblyComponentUsage)::DownCast(entity);
        if (usage && usage->RelatingProductDefinition() && usage->RelatedProductDefinition())
            sink.usage(sink.context, model.Number(usage->RelatingProductDefinition()),
                       model.Number(usage->RelatedProductDefinition()));
    }
}

size_t count_untranslated_faces(const Transfer_TransientProcess &process)
{
    size_t count = 0;
    for (int i = 1; i <= process.NbMapped(); i++)
        count += Handle(StepShape_Face)::DownCast(process.Mapped(i)) &&
                 !(process.MapItem(i) && process.MapItem(i)->HasResult());
    return count;
}

occt_style style_of(const Quantity_ColorRGBA &color)
{
    const Quantity_Color &rgb = color.GetRGB();
    return {true, {float(rgb.Red()), float(rgb.Green()), float(rgb.Blue()), color.Alpha()}};
}

void append(std::vector<double> &numbers, const gp_XYZ &xyz)
{
    numbers.insert(numbers.end(), {xyz.X(), xyz.Y(), xyz.Z()});
}

/* Gives the shapes of a document to the sink. */
struct Sender {
    const occt_sink &sink;
    occt_summary &summary;
    Handle(XCAFDoc_ColorTool) colors;
    XCAFPrs_IndexedDataMapOfShapeStyle styles = {}; /* Of the solids and faces of one part. */

    occt_style label_style(const TDF_Label &label) const
    {
        Quantity_ColorRGBA color;
        return colors->GetColor(label, XCAFDoc_ColorSurf, color) ||
                       colors->GetColor(label, XCAFDoc_ColorGen, color)
                   ? style_of(color)
                   : occt_style{};
    }

    void send_patch(const occt_patch &patch) const
    {
        if (!sink.patch(sink.context, &patch))
            throw Stopped();
    }

    void send_face(const TopoDS_Face &face, occt_style style)
    {
        TopLoc_Location location;
        Handle(Poly_Triangulation) mesh = BRep_Tool::Triangulation(face, location);
        if (!mesh || mesh->NbTriangles() == 0) {
            summary.lost_faces++;
            return;
        }
        StdPrs_ToolTriangulatedShape::ComputeNormals(face, mesh);
        const gp_Trsf &transform = location.Transformation();
        bool reversed = face.Orientation() == TopAbs_REVERSED;
        std::vector<double> positions, normals;
        for (int i = 1; i <= mesh->NbNodes(); i++) {
            append(positions, mesh->Node(i).Transformed(transform).XYZ());
            append(normals, mesh->Normal(i).Transformed(transform).XYZ() * (reversed ? -1 : 1));
        }
        std::vector<uint32_t> corners;
        for (int i = 1; i <= mesh->NbTriangles(); i++)
            for (int k = 1; k <= 3; k++)
                corners.push_back(
                    mesh->Triangle(i).Value(reversed != transform.IsNegative() ? 4 - k : k) - 1);
        send_patch({style, positions.size() / 3, corners.size() / 3, positions.data(),
                    normals.data(), corners.data()});
    }

    void send_curve(const TopoDS_Edge &edge, occt_style style) const
    {
        TopLoc_Location location;
        Handle(Poly_Polygon3D) polygon = BRep_Tool::Polygon3D(edge, location);
        std::vector<double> positions;
        for (int i = 1; polygon && i <= polygon->NbNodes(); i++)
            append(positions, polygon->Nodes()(i).Transformed(location).XYZ());
        send_patch({style, positions.size() / 3, 0, positions.data(), nullptr, nullptr});
    }

    /* The style of the whole part is its shape's, which an instance may replace. */
    void send_geometry(const TopoDS_Shape &shape, occt_style style, bool is_whole)
    {
        const XCAFPrs_Style *own = styles.Seek(shape);
        if (own && !own->IsVisible())
            return;
        if (own && own->IsSetColorSurf() && !is_whole)
            style = style_of(own->GetColorSurfRGBA());
        if (shape.ShapeType() == TopAbs_FACE)
            send_face(TopoDS::Face(shape), style);
        else if (shape.ShapeType() == TopAbs_EDGE)
            send_curve(TopoDS::Edge(shape), style);
        else
            for (TopoDS_Iterator child(shape); child.More(); child.Next())
                send_geometry(child.Value(), style, false);
    }

    void send_part(const TDF_Label &label)
    {
        TopoDS_Shape shape = XCAFDoc_ShapeTool::GetShape(label);
        Bnd_Box box;
        if (!shape.IsNull())
            BRepBndLib::Add(shape, box);
        if (box.IsVoid() || (box.IsOpen() && !box.HasFinitePart()))
            return;
        double size = std::sqrt(box.FinitePart().SquareExtent());
        double deflection = std::max(size * DEFLECTION, Precision::Confusion());
        BRepMesh_IncrementalMesh mesher(shape, deflection, false, ANGLE, false);
        check_memory();
        styles.Clear();
        XCAFPrs::CollectStyleSettings(label, TopLoc_Location(), styles);
        send_geometry(shape, {}, true);
    }

    void send_component(const TDF_Label &label) const
    {
        TDF_Label shape;
        if (!XCAFDoc_ShapeTool::GetReferredShape(label, shape) || !colors->IsVisible(label) ||
            !colors->IsVisible(shape))
            return;
        NCollection_Mat4<double> matrix;
        XCAFDoc_ShapeTool::GetLocation(label).Transformation().GetMat4(matrix);
        sink.component(sink.context, shape.Tag() - 1, matrix.GetData(), label_style(label));
    }

    /* Every assembly and part is a child of one label, and their tags count from 1. */
    void send_shapes(const TDF_Label &all)
    {
        for (TDF_ChildIterator shape(all); shape.More(); shape.Next()) {
            TDF_Label label = shape.Value();
            Handle(TDataStd_Name) name;
            label.FindAttribute(TDataStd_Name::GetID(), name);
            sink.shape(sink.context, name ? TCollection_AsciiString(name->Get()).ToCString() : "",
                       label_style(label), XCAFDoc_ShapeTool::IsFree(label));
            if (XCAFDoc_ShapeTool::IsReference(label))
                send_component(label);
            else if (!XCAFDoc_ShapeTool::IsAssembly(label))
                send_part(label);
            else
                for (TDF_ChildIterator component(label); component.More(); component.Next())
                    send_component(component.Value());
        }
    }
};

occt_result translate(std::istream &stream, const occt_sink &sink, occt_summary &summary)
{
    /* The process ends after one upload, and taking these apart is slow, so they are not freed. */
    static STEPCAFControl_Reader *kept_reader;
    static Handle(TDocStd_Document) * kept_document;
    auto &reader = *(kept_reader = new STEPCAFControl_Reader);
    auto &document =
        *(kept_document = new Handle(TDocStd_Document)(new TDocStd_Document("MDTV-XCAF")));
    if (reader.ChangeReader().ReadStream("model.step", stream) != IFSelect_RetDone)
        return OCCT_UNREADABLE;
    check_memory();
    Handle(StepData_StepModel) model = reader.Reader().StepModel();
    summary.has_errors = model->GlobalCheck()->HasFailed();
    list_entities(*model, sink, summary);
    if (!sink.check_usages(sink.context))
        return OCCT_STOPPED;

    reader.SetPropsMode(false);
    reader.SetGDTMode(false);
    reader.SetMatMode(false);
    reader.SetViewMode(false);
    if (!reader.Transfer(document))
        return OCCT_DONE;
    check_memory();
    summary.external_files = reader.ExternFiles().Size();
    summary.lost_faces =
        count_untranslated_faces(*reader.Reader().WS()->TransferReader()->TransientProcess());
    Sender{sink, summary, XCAFDoc_DocumentTool::ColorTool(document->Main())}.send_shapes(
        XCAFDoc_DocumentTool::ShapesLabel(document->Main()));
    return OCCT_DONE;
}

occt_result read(const char *text, size_t size, const occt_sink *sink, occt_summary *summary)
{
    MemoryBuffer buffer(const_cast<char *>(text), size);
    std::istream stream(&buffer);
    occt_result result = OCCT_UNREADABLE;
    errno = 0;
    try {
        result = translate(stream, *sink, *summary);
    } catch (const Stopped &) {
        return OCCT_STOPPED;
    } catch (...) {
    }
    return errno == ENOMEM ? OCCT_OUT_OF_MEMORY : result;
}

} // namespace

occt_reader *occt_start(void)
{
    /* The first reader registers the schema's entity types. */
    STEPCAFControl_Reader first;
    return read;
}
