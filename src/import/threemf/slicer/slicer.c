#include "import/threemf/slicer/slicer.h"

#include "base/macros.h"
#include "import/threemf/slicer/layer_changes.h"
#include "import/threemf/slicer/object_settings.h"
#include "import/threemf/slicer/prusa2.h"
#include "import/threemf/slicer/prusa3.h"

static uint32_t read_bambu(struct document *document, const struct source_file *settings)
{
    json_t *project = project_load_json(document, "Metadata/project_settings.config");
    project_set_colors(document, json_object_get(project, "filament_colour"));
    json_decref(project);
    return settings ? object_settings_read(document, settings) : 0;
}

/* Where no plate lists an item, all are on the first. What is not printed is on none. */
static void settle_plates(struct document *document)
{
    bool any_placed = false;
    for (size_t i = 0; i < project_item_count(document); i++)
        any_placed |= project_item(document, i)->plate > 0;
    for (size_t i = 0; i < project_item_count(document); i++) {
        struct component *item = project_item(document, i);
        item->plate = item->unprintable ? 0 : any_placed ? item->plate : 1;
    }
}

/* Some programs write the settings of several slicers. Bambu Studio's give the plates then. */
void slicer_read_project(struct document *document)
{
    const struct source_file *bambu = project_part(document, "Metadata/model_settings.config"),
                             *prusa = project_part(document, "Metadata/Slic3r_PE_model.config");
    json_t *project = NULL;
    uint32_t plates;
    if (bambu || (!prusa && project_part(document, "Metadata/project_settings.config"))) {
        plates = read_bambu(document, bambu);
        if (prusa)
            object_settings_read(document, prusa);
    } else if ((project = project_load_json(document, "Metadata/PrusaSlicer3_project.json"))) {
        plates = prusa3_read(document, project);
    } else if (prusa || project_part(document, "Metadata/Slic3r_PE.config")) {
        plates = prusa2_read(document, prusa);
    } else {
        layer_changes_warn(document, NULL);
        return;
    }
    layer_changes_warn(document, project);
    json_decref(project);
    settle_plates(document);
    builder_set_plates(document->builder, MAX(plates, 1));
}
