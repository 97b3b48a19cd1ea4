#include "fuzz.h"

#include "hmm/model.h"

/* A model that is accepted can be written, and what is written is accepted. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fd_model *model = fd_model_parse("in", (fd_label){(const char *)data, size});
    if (!model)
        return 0;
    fd_buffer text = {0};
    CHECK(!fd_model_print(model, &text));
    fd_model *again = fd_model_parse("out", (fd_label){text.bytes, text.size});
    CHECK(again && again->states == model->states);
    fd_model_free(again);
    fd_model_free(model);
    free(text.bytes);
    return 0;
}
