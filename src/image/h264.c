#include "image/h264.h"

#include <endian.h>
#include <math.h>
#include <wels/codec_api.h>

#include "base/macros.h"
#include "base/memory.h"
#include "image/yuv.h"

enum {
    FINEST_QP = 10, /* The quantisers at quality 100 and at quality 1. */
    COARSEST_QP = 51,
    QP_OCTAVE = 6, /* Adding this doubles the quantiser's step. */
    START_CODE_SIZE = 4,
};

#define KEY_FRAME_INTERVAL_S 2.0

struct h264 {
    struct encoding encoding;
    ISVCEncoder *encoder;
    int qp; /* The quantiser that the encoder was opened with; 0 before the first frame. */
};

struct h264 *h264_create(const struct encoding *encoding)
{
    struct h264 *h264 = NEW(struct h264);
    h264->encoding = *encoding;
    if (WelsCreateSVCEncoder(&h264->encoder) != 0)
        exit(EXIT_OUT_OF_MEMORY);
    (*h264->encoder)->SetOption(h264->encoder, ENCODER_OPTION_TRACE_LEVEL, &(int){WELS_LOG_QUIET});
    return h264;
}

void h264_destroy(struct h264 *h264)
{
    if (h264)
        WelsDestroySVCEncoder(h264->encoder);
    free(h264);
}

/* OpenH264 raises the level to fit the frame's size, but takes no account of rates above 60 frames
 * a second. These are the levels of table A-1 that also allow a generous bit rate. */
static ELevelIdc level_for_rate(const struct encoding *encoding)
{
    static const struct {
        ELevelIdc level;
        double macroblocks_per_s;
    } levels[] = {{LEVEL_3_1, 108000},
                  {LEVEL_4_1, 245760},
                  {LEVEL_4_2, 522240},
                  {LEVEL_5_0, 589824},
                  {LEVEL_5_1, 983040}};
    double rate = (double)h264_macroblocks(encoding->width, encoding->height) * encoding->fps;
    for (size_t i = 0; i < LENGTH(levels); i++)
        if (rate <= levels[i].macroblocks_per_s)
            return levels[i].level;
    return LEVEL_5_2;
}

static void configure_layer(SSpatialLayerConfig *layer, const struct encoding *encoding, int qp)
{
    layer->iVideoWidth = encoding->width;
    layer->iVideoHeight = encoding->height;
    layer->fFrameRate = (float)encoding->fps;
    layer->uiLevelIdc = level_for_rate(encoding);
    layer->iDLayerQp = qp;
    layer->bAspectRatioPresent = true;
    layer->eAspectRatio = ASP_1x1;
    layer->bVideoSignalTypePresent = layer->bColorDescriptionPresent = true;
    layer->bFullRange = false;
    layer->uiColorPrimaries = YUV_PRIMARIES;
    layer->uiTransferCharacteristics = YUV_TRANSFER;
    layer->uiColorMatrix = YUV_MATRIX;
}

/* The next frame after this is a key frame. */
static bool open_encoder(struct h264 *h264, int qp, struct error *err)
{
    const struct encoding *encoding = &h264->encoding;
    ISVCEncoder *encoder = h264->encoder;
    SEncParamExt params;
    (*encoder)->Uninitialize(encoder);
    (*encoder)->GetDefaultParams(encoder, &params);
    params.iPicWidth = encoding->width;
    params.iPicHeight = encoding->height;
    params.fMaxFrameRate = (float)encoding->fps;
    params.uiIntraPeriod = (unsigned)ceil(KEY_FRAME_INTERVAL_S * encoding->fps);
    params.eSpsPpsIdStrategy = CONSTANT_ID;
    params.iComplexityMode = HIGH_COMPLEXITY;
    /* The defaults are for video calls, which give up frames and detail to hold a bit rate. */
    params.iRCMode = RC_OFF_MODE;
    params.bEnableFrameSkip = params.bEnableBackgroundDetection = false;
    params.bEnableAdaptiveQuant = params.bEnableSceneChangeDetect = false;
    /* CABAC saves about a tenth, but OpenH264 checks the end of its buffer only with CAVLC. This
     * makes the profile Constrained Baseline, which every player reads. */
    params.iEntropyCodingModeFlag = 0;
    configure_layer(&params.sSpatialLayers[0], encoding, qp);
    h264->qp = qp;
    int result = (*encoder)->InitializeExt(encoder, &params);
    return result == cmResultSuccess ||
           fail(err, ERR_INTERNAL, "cannot start the H.264 encoder: error %d", result);
}

static bool try_encoding(struct h264 *h264, const uint8_t *frame, SFrameBSInfo *info)
{
    int width = h264->encoding.width, height = h264->encoding.height;
    size_t pixels = (size_t)width * (size_t)height;
    uint8_t *luma = (uint8_t *)frame; /* OpenH264 copies the frame, and does not write to it. */
    SSourcePicture picture = {
        .iColorFormat = videoFormatI420,
        .iStride = {width, width / 2, width / 2},
        .pData = {luma, luma + pixels, luma + pixels * 5 / 4},
        .iPicWidth = width,
        .iPicHeight = height,
    };
    *info = (SFrameBSInfo){0};
    return (*h264->encoder)->EncodeFrame(h264->encoder, &picture, info) == cmResultSuccess &&
           info->eFrameType != videoFrameTypeSkip && info->iFrameSizeInBytes > 0;
}

/* Replaces the start code before each NAL unit with its size. */
static void append_units(const SLayerBSInfo *layer, struct buffer *out)
{
    const uint8_t *unit = layer->pBsBuf;
    for (int i = 0; i < layer->iNalCount; unit += layer->pNalLengthInByte[i++]) {
        uint32_t size = (uint32_t)layer->pNalLengthInByte[i] - START_CODE_SIZE;
        buffer_append(out, &(uint32_t){htobe32(size)}, sizeof size);
        buffer_append(out, unit + START_CODE_SIZE, size);
    }
}

static int qp_of(int quality)
{
    return FINEST_QP + (int)lround((100 - quality) * (COARSEST_QP - FINEST_QP) / 99.0);
}

bool h264_encode(struct h264 *h264, const uint8_t *frame, struct buffer *out, struct error *err)
{
    if (h264->qp == 0 && !open_encoder(h264, qp_of(h264->encoding.quality), err))
        return false;
    /* OpenH264 fails on a frame that needs more than about a byte a pixel, as noise can. The video
     * then goes on from that frame with a coarser quantiser. */
    SFrameBSInfo info;
    while (!try_encoding(h264, frame, &info)) {
        if (h264->qp == COARSEST_QP)
            return fail(err, ERR_INTERNAL, "cannot encode a frame as H.264");
        if (!open_encoder(h264, MIN(h264->qp + QP_OCTAVE, COARSEST_QP), err))
            return false;
    }
    for (int i = 0; i < info.iLayerNum; i++)
        append_units(&info.sLayerInfo[i], out);
    return true;
}
