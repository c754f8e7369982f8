// The C calls that the benchmark times: `calls learn FILE`, `calls predict FILE MODEL`, and
// `calls follow FILE MODEL`, which asks a cursor for the score after each event of an Abbadingo file.

#include <mergeforest.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(enum mergeforest_status status) {
  if (status == MERGEFOREST_STATUS_OK) return;
  fprintf(stderr, "%s\n", mergeforest_last_error());
  exit(EXIT_FAILURE);
}

static void predict(const mergeforest_model *model, const char *path) {
  mergeforest_sample *sample;
  check(mergeforest_sample_read_for(path, model, &sample));
  size_t traces = mergeforest_sample_size(sample);
  mergeforest_prediction *predictions = calloc(traces, sizeof *predictions);
  check(mergeforest_model_predict(model, sample, predictions, traces));
  free(predictions);
  mergeforest_sample_free(sample);
}

static void follow(const mergeforest_model *model, const char *path) {
  FILE *file = fopen(path, "r");
  size_t length;
  if (file == NULL || fscanf(file, "%*s %zu", &length) != 1) exit(EXIT_FAILURE);
  while (fscanf(file, "%*s %zu", &length) == 1) {
    mergeforest_cursor *cursor;
    mergeforest_score score;
    char symbol[32];
    check(mergeforest_cursor_new(model, &cursor));
    for (; length > 0 && fscanf(file, "%31s", symbol) == 1; --length) {
      check(mergeforest_cursor_push(cursor, symbol));
      check(mergeforest_cursor_score(cursor, &score));
    }
    mergeforest_cursor_free(cursor);
  }
  fclose(file);
}

int main(int count, char **arguments) {
  mergeforest_model *model;
  if (count == 3) {
    mergeforest_sample *sample;
    check(mergeforest_sample_read(arguments[2], NULL, &sample));
    check(mergeforest_learn(sample, NULL, NULL, NULL, &model));
    mergeforest_sample_free(sample);
  } else if (count == 4) {
    check(mergeforest_model_load(arguments[3], &model));
    (strcmp(arguments[1], "follow") == 0 ? follow : predict)(model, arguments[2]);
  } else {
    return EXIT_FAILURE;
  }
  mergeforest_model_free(model);
  return EXIT_SUCCESS;
}
