// A server's pattern: learn and predict in the parent, then fork workers that predict too.

#define _POSIX_C_SOURCE 200809L

#include <mergeforest.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Enough traces for predicting to use threads.
enum { TRACES = 4000, SECONDS_UNTIL_HUNG = 60 };

static mergeforest_prediction votes[TRACES];
static mergeforest_score scores[TRACES];

static bool predicts(const mergeforest_model *model, const mergeforest_sample *sample) {
  return !mergeforest_model_predict(model, sample, votes, TRACES) &&
         !mergeforest_model_score(model, sample, scores, TRACES);
}

int main(void) {
  const char *symbols[] = {"open", "read", "read", "close"};
  mergeforest_sample *sample = NULL;
  mergeforest_model *model = NULL;
  bool fine = !mergeforest_sample_new(&sample);
  for (size_t trace = 0; fine && trace < TRACES; ++trace) {
    fine = !mergeforest_sample_add(sample, NULL, symbols, 1 + trace % 4);
  }
  fine = fine && !mergeforest_learn(sample, NULL, NULL, NULL, &model) && predicts(model, sample);
  if (!fine) {
    fprintf(stderr, "%s\n", mergeforest_last_error());
    return EXIT_FAILURE;
  }

  const double in_parent = scores[TRACES - 1].log_probability;
  scores[TRACES - 1].log_probability = 0;
  const pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS_UNTIL_HUNG);
    const bool same = predicts(model, sample) && scores[TRACES - 1].log_probability == in_parent;
    _exit(same ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = 0;
  fine = child > 0 && waitpid(child, &status, 0) == child && status == 0;
  mergeforest_model_free(model);
  mergeforest_sample_free(sample);
  return fine ? EXIT_SUCCESS : EXIT_FAILURE;
}
