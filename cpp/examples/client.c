// The C ABI from end to end: learn, predict, inspect, save and load, and what each mistake gives.

#include <math.h>
#include <mergeforest.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == MERGEFOREST_STATUS_OK)
#define FAILS(call, status, part) \
  CHECK((call) == MERGEFOREST_STATUS_##status && strstr(mergeforest_last_error(), part))

static void check(bool holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nlast error: %s\n", line, condition, mergeforest_last_error());
  exit(EXIT_FAILURE);
}

enum { LONGEST = 8, TRACES = (2 << LONGEST) - 1 };

// Trace n spells the binary digits of n + 1 after the first. It is good if no door is left open.
static const char *spell(size_t trace, const char **symbols, size_t *length) {
  *length = 0;
  for (size_t bits = trace + 1; bits > 1; bits /= 2) {
    symbols[(*length)++] = bits % 2 ? "open" : "shut";
  }
  return *length > 0 && strcmp(symbols[*length - 1], "open") == 0 ? "no" : "yes";
}

static mergeforest_sample *make_sample(void) {
  mergeforest_sample *sample;
  OK(mergeforest_sample_new(&sample));
  for (size_t trace = 0; trace < TRACES; ++trace) {
    const char *symbols[LONGEST];
    size_t length;
    const char *label = spell(trace, symbols, &length);
    OK(mergeforest_sample_add(sample, label, symbols, length));
  }
  return sample;
}

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

struct job {
  const mergeforest_model *model;
  const mergeforest_sample *sample;
};

static void *predict_all(void *argument) {
  const struct job *job = argument;
  mergeforest_prediction votes[TRACES];
  for (int round = 0; round < 20; ++round) {
    OK(mergeforest_model_predict(job->model, job->sample, votes, TRACES));
    for (size_t trace = 0; trace < TRACES; ++trace) {
      const char *symbols[LONGEST];
      size_t length;
      const char *predicted = mergeforest_model_label(job->model, votes[trace].label);
      CHECK(strcmp(predicted, spell(trace, symbols, &length)) == 0);
    }
  }
  return NULL;
}

static void two_threads_share_a_model(struct job job) {
  pthread_t other;
  CHECK(pthread_create(&other, NULL, predict_all, &job) == 0);
  predict_all(&job);
  CHECK(pthread_join(other, NULL) == 0);
}

// Runs a member by hand, from its transitions, and compares that with the library's answers.
static void members_can_be_read(const mergeforest_model *model, const mergeforest_sample *sample) {
  mergeforest_member member;
  OK(mergeforest_member_info(model, 3, &member));
  uint32_t *labels = malloc(member.states * sizeof *labels);
  mergeforest_transition *steps = malloc(member.transitions * sizeof *steps);
  uint32_t answers[TRACES];
  OK(mergeforest_member_labels(model, 3, labels, member.states));
  OK(mergeforest_member_transitions(model, 3, steps, member.transitions));
  OK(mergeforest_member_predict(model, 3, sample, answers, TRACES));
  for (size_t trace = 0; trace < TRACES; ++trace) {
    const char *symbols[LONGEST];
    size_t length;
    uint32_t state = 0;
    spell(trace, symbols, &length);
    for (size_t position = 0; position < length; ++position) {
      const mergeforest_transition *step = steps;
      while (step->source != state ||
             strcmp(mergeforest_model_symbol(model, step->symbol), symbols[position]) != 0) {
        CHECK(++step < steps + member.transitions);
      }
      state = step->target;
    }
    CHECK(labels[state] == answers[trace]);
  }
  free(labels);
  free(steps);
}

struct watch {
  int calls;
  int calls_before_stop;
  mergeforest_control stop;
  double done;
};

static int on_progress(double done, void *user) {
  struct watch *watch = user;
  CHECK(done >= watch->done && done <= 1);
  watch->done = done;
  if (watch->calls++ < watch->calls_before_stop) return MERGEFOREST_CONTROL_CONTINUE;
  return watch->stop;
}

static void learning_can_be_stopped(const mergeforest_sample *sample,
                                    const mergeforest_settings *settings) {
  mergeforest_model *model = NULL;
  struct watch cancel = {0, 3, MERGEFOREST_CONTROL_CANCEL, 0};
  FAILS(mergeforest_learn(sample, settings, on_progress, &cancel, &model), CANCELLED, "cancelled");
  CHECK(model == NULL && cancel.calls == 4);

  mergeforest_info info;
  struct watch finish = {0, 0, MERGEFOREST_CONTROL_FINISH, 0};
  OK(mergeforest_learn(sample, settings, on_progress, &finish, &model));
  OK(mergeforest_model_info(model, &info));
  CHECK(info.members == 1 && finish.done == 1);
  CHECK(strstr(mergeforest_model_note(model, 0), "stopped early") != NULL);
  mergeforest_model_free(model);
}

static void null_is_refused(const mergeforest_model *model, mergeforest_sample *sample) {
  mergeforest_model *none = NULL;
  mergeforest_sample *no_sample = NULL;
  mergeforest_prediction votes[TRACES];
  mergeforest_metrics metrics;
  const char *hole[] = {"open", NULL};
  FAILS(mergeforest_settings_new(NULL), BAD_ARGUMENT, "out is NULL");
  FAILS(mergeforest_settings_set(NULL, "seed", "1"), BAD_ARGUMENT, "settings is NULL");
  FAILS(mergeforest_settings_read_ini(NULL, "bmte.ini"), BAD_ARGUMENT, "settings is NULL");
  FAILS(mergeforest_sample_add(NULL, "yes", NULL, 0), BAD_ARGUMENT, "sample is NULL");
  FAILS(mergeforest_sample_add(sample, "yes", NULL, 1), BAD_ARGUMENT, "symbols is NULL");
  FAILS(mergeforest_sample_add(sample, "yes", hole, 2), BAD_ARGUMENT, "a symbol is NULL");
  FAILS(mergeforest_sample_add(sample, "\xff", NULL, 0), BAD_ARGUMENT, "label is not UTF-8");
  FAILS(mergeforest_sample_read(NULL, NULL, &no_sample), BAD_ARGUMENT, "path is NULL");
  FAILS(mergeforest_sample_read_for("a.dat", NULL, &no_sample), BAD_ARGUMENT, "model is NULL");
  FAILS(mergeforest_learn(NULL, NULL, NULL, NULL, &none), BAD_ARGUMENT, "sample is NULL");
  FAILS(mergeforest_learn(sample, NULL, NULL, NULL, NULL), BAD_ARGUMENT, "out is NULL");
  FAILS(mergeforest_model_save(NULL, "model.json"), BAD_ARGUMENT, "model is NULL");
  FAILS(mergeforest_model_predict(NULL, sample, votes, TRACES), BAD_ARGUMENT, "model is NULL");
  FAILS(mergeforest_model_predict(model, NULL, votes, TRACES), BAD_ARGUMENT, "sample is NULL");
  FAILS(mergeforest_model_predict(model, sample, NULL, TRACES), BAD_ARGUMENT, "out is NULL");
  FAILS(mergeforest_model_predict(model, sample, votes, 2), BAD_ARGUMENT, "511 are needed");
  FAILS(mergeforest_model_evaluate(NULL, sample, &metrics), BAD_ARGUMENT, "model is NULL");
  FAILS(mergeforest_member_labels(model, 25, NULL, 0), BAD_ARGUMENT, "no member 25");
  CHECK(mergeforest_model_label(NULL, 0) == NULL && mergeforest_model_label(model, 2) == NULL);
  CHECK(mergeforest_sample_size(NULL) == 0 && mergeforest_sample_size(sample) == TRACES);
  CHECK(none == NULL && no_sample == NULL);
  mergeforest_settings_free(NULL);
  mergeforest_sample_free(NULL);
  mergeforest_model_free(NULL);
}

static void bad_settings_are_refused(const mergeforest_sample *sample) {
  mergeforest_settings *settings;
  mergeforest_model *model;
  OK(mergeforest_settings_new(&settings));
  FAILS(mergeforest_settings_set(settings, "nrestimator", "5"), BAD_SETTING, "`nrestimators`?");
  FAILS(mergeforest_settings_set(settings, "seed", "many"), BAD_SETTING, "whole number");
  FAILS(mergeforest_settings_set(settings, "heuristic-name", "rtiplus"), UNSUPPORTED, "rtiplus");
  FAILS(mergeforest_settings_read_ini(settings, "absent.ini"), IO_ERROR, "absent.ini");
  OK(mergeforest_settings_set(settings, "nrestimators", "0"));
  // The first line would mend that, but none counts when another is wrong.
  write_file("bad.ini", "nrestimators = 5\nseed = many\n");
  FAILS(mergeforest_settings_read_ini(settings, "bad.ini"), BAD_LINE, "bad.ini:2");
  FAILS(mergeforest_learn(sample, settings, NULL, NULL, &model), BAD_SETTING, "nrestimators");
  mergeforest_settings_free(settings);
}

static void models_survive_a_file(const mergeforest_model *model) {
  mergeforest_model *loaded = NULL;
  write_file("corrupt.json", "{\"mergeforest\": {\"version\": 1, \"members\": [[");
  FAILS(mergeforest_model_load("corrupt.json", &loaded), BAD_MODEL, "corrupt.json");
  FAILS(mergeforest_model_save(model, "absent/model.json"), IO_ERROR, "absent/model.json");
  OK(mergeforest_model_save(model, "model.json"));
  OK(mergeforest_model_save_dot(model, "model.dot"));
  OK(mergeforest_model_load("model.json", &loaded));

  mergeforest_sample *test;
  mergeforest_metrics metrics;
  write_file("test.dat", "3 2\nyes 2 open shut\nyes 1 shut\nyes 1 open\n");
  OK(mergeforest_sample_read_for("test.dat", loaded, &test));
  OK(mergeforest_model_evaluate(loaded, test, &metrics));
  CHECK(metrics.traces == 3 && metrics.sensitivity == 2.0 / 3 && isnan(metrics.specificity));
  mergeforest_sample_free(test);
  mergeforest_model_free(loaded);
}

// Frees `model` early, since a cursor keeps what it needs.
static void a_cursor_follows_a_trace(mergeforest_model *model, const mergeforest_sample *test) {
  mergeforest_cursor *usual, *odd;
  mergeforest_next next[4];
  mergeforest_score score;
  double p_values[2], p_value, log_probability;
  const char *reason;
  OK(mergeforest_model_p_values(model, test, p_values, 2));
  OK(mergeforest_cursor_new(model, &usual));
  OK(mergeforest_cursor_push(usual, "open"));
  OK(mergeforest_cursor_next(usual, next, 3));
  CHECK(strcmp(mergeforest_model_symbol(model, next[0].symbol), "shut") == 0);
  FAILS(mergeforest_cursor_next(usual, next, 4), BAD_ARGUMENT, "there are 3 events");
  FAILS(mergeforest_cursor_push(usual, NULL), BAD_ARGUMENT, "symbol is NULL");
  mergeforest_model_free(model);

  OK(mergeforest_cursor_copy(usual, &odd));
  OK(mergeforest_cursor_push(usual, "shut"));
  OK(mergeforest_cursor_next(usual, next, 1));
  OK(mergeforest_cursor_log_probability(usual, NULL, &log_probability));
  CHECK(next[0].symbol == MERGEFOREST_END && log_probability > -0.7);

  OK(mergeforest_cursor_push(odd, "smash"));
  OK(mergeforest_cursor_score(odd, &score));
  OK(mergeforest_cursor_p_value(odd, &p_value));
  OK(mergeforest_cursor_reason(odd, &reason));
  CHECK(score.most_surprising == 1 && p_value == p_values[1] && p_value < p_values[0]);
  CHECK(strstr(reason, "after `open`, expected `shut`") && strstr(reason, "got `smash`"));
  mergeforest_cursor_free(usual);
  mergeforest_cursor_free(odd);
}

static void odd_traces_score_low(void) {
  mergeforest_settings *settings;
  mergeforest_sample *usual, *test;
  mergeforest_model *model;
  mergeforest_score scores[2];
  write_file("usual.dat", "3 2\n0 2 open shut\n0 2 open shut\n0 2 open shut\n");
  write_file("odd.dat", "2 2\n0 2 open shut\n0 2 open smash\n");
  OK(mergeforest_settings_new(&settings));
  OK(mergeforest_settings_set(settings, "heuristic-name", "alergia"));
  OK(mergeforest_sample_read("usual.dat", settings, &usual));
  OK(mergeforest_learn(usual, settings, NULL, NULL, &model));
  OK(mergeforest_sample_read_for("odd.dat", model, &test));
  OK(mergeforest_model_score(model, test, scores, 2));
  CHECK(scores[1].log_probability < scores[0].log_probability && scores[1].most_surprising == 1);
  a_cursor_follows_a_trace(model, test);
  mergeforest_settings_free(settings);
  mergeforest_sample_free(usual);
  mergeforest_sample_free(test);
}

int main(void) {
  mergeforest_sample *sample = make_sample();
  mergeforest_settings *settings;
  mergeforest_model *model;
  mergeforest_info info;
  write_file("bmte.ini", "heuristic-name = bmte\ncolour = green\n");
  OK(mergeforest_settings_new(&settings));
  OK(mergeforest_settings_read_ini(settings, "bmte.ini"));
  CHECK(strstr(mergeforest_settings_warning(settings, 0), "colour") != NULL);
  OK(mergeforest_settings_set(settings, "nrestimators", "25"));
  OK(mergeforest_learn(sample, settings, NULL, NULL, &model));
  OK(mergeforest_model_info(model, &info));
  CHECK(info.members == 25 && !info.probabilistic);
  CHECK(strcmp(mergeforest_model_label(model, info.rejecting_label), "no") == 0);
  printf("mergeforest %s learned %zu members\n", mergeforest_version(), info.members);

  two_threads_share_a_model((struct job){model, sample});
  members_can_be_read(model, sample);
  learning_can_be_stopped(sample, settings);
  null_is_refused(model, sample);
  bad_settings_are_refused(sample);
  models_survive_a_file(model);
  odd_traces_score_low();

  mergeforest_model_free(model);
  mergeforest_settings_free(settings);
  mergeforest_sample_free(sample);
  return EXIT_SUCCESS;
}
