// mergeforest: ensembles of automata, learned from traces. MIT OR Apache-2.0.
//
// Errors. A call that can fail returns a status, and mergeforest_last_error() then gives the
// reason. It writes to `out` only if it succeeds. A NULL pointer is a bad argument
// unless the call allows it. No call prints, exits or unwinds.
//
// Ownership. You own each handle that a call writes to `out`. Free it once with its _free call,
// which accepts NULL. Handles do not refer to each other, so free them in any order. A string
// that a call returns belongs to the handle and lasts as long as it does. The library keeps no
// pointer that you pass.
//
// Strings and arrays. Strings, paths included, are UTF-8 and end in a zero byte. An array holds
// as many items as the `length` or `capacity` beside it. Indices count from 0.
//
// Threads. Any number of threads may use a handle at once through const pointers. A model never
// changes, so it can always be shared. A call that takes a handle without const must be the only
// one using it. Learning, and predicting large samples, use threads that end before the call
// returns, so a child of fork() can go on using the library.

#ifndef MERGEFOREST_H
#define MERGEFOREST_H

// Generated from src/ffi. To update: UPDATE_HEADER=1 cargo test --test product embedding

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a run is told. The keys are those of the ini files and the command line.
typedef struct mergeforest_settings mergeforest_settings;

// A list of traces.
typedef struct mergeforest_sample mergeforest_sample;

// An ensemble of automata, or a single one.
typedef struct mergeforest_model mergeforest_model;

// One trace of a model, followed an event at a time.
typedef struct mergeforest_cursor mergeforest_cursor;

// The label of a state that has none. A trace that ends there is rejected.
#define MERGEFOREST_NO_LABEL 4294967295

// In place of a symbol: the end of the trace.
#define MERGEFOREST_END 4294967295

// How a call ended. Later releases may add values.
typedef enum mergeforest_status {
  // It succeeded.
  MERGEFOREST_STATUS_OK = 0,
  // A null pointer, an index out of range, too small an array, or text that is not UTF-8.
  MERGEFOREST_STATUS_BAD_ARGUMENT = 1,
  // A file could not be read or written.
  MERGEFOREST_STATUS_IO_ERROR = 2,
  // A line of a trace or ini file is wrong.
  MERGEFOREST_STATUS_BAD_LINE = 3,
  // A model file is damaged, or is not a model.
  MERGEFOREST_STATUS_BAD_MODEL = 4,
  // A setting is misspelt, has a bad value or contradicts another.
  MERGEFOREST_STATUS_BAD_SETTING = 5,
  // The settings ask for something that mergeforest does not have.
  MERGEFOREST_STATUS_UNSUPPORTED = 6,
  // The data do not suit the job, or exceed a limit.
  MERGEFOREST_STATUS_BAD_DATA = 7,
  // A host's state merger failed, or a system that is being tested.
  MERGEFOREST_STATUS_HOST_ERROR = 8,
  // The progress callback cancelled the work.
  MERGEFOREST_STATUS_CANCELLED = 9,
  // A bug in mergeforest. Handles may still be freed.
  MERGEFOREST_STATUS_INTERNAL_ERROR = 10,
} mergeforest_status;

// What a progress callback returns.
typedef enum mergeforest_control {
  // Go on.
  MERGEFOREST_CONTROL_CONTINUE = 0,
  // Stop as soon as there is a model, and return the best so far.
  MERGEFOREST_CONTROL_FINISH = 1,
  // Stop now, without a model. Any other value means this too.
  MERGEFOREST_CONTROL_CANCEL = 2,
} mergeforest_control;

// The vote on a trace.
typedef struct mergeforest_prediction {
  // The number of the predicted label.
  uint32_t label;
  // The probability that it is right.
  double probability;
} mergeforest_prediction;

// An event that may come next.
typedef struct mergeforest_next {
  // The number of its symbol, or MERGEFOREST_END.
  uint32_t symbol;
  // Its probability. Those of all symbols and the end sum to 1.
  double probability;
} mergeforest_next;

// How usual a trace is.
typedef struct mergeforest_score {
  // The natural logarithm of its probability, end of trace included.
  double log_probability;
  // Higher is more anomalous. It is about 0 for a typical trace of any length.
  double anomaly_score;
  // The position of the step at which it goes most wrong; the trace's length if it is the end.
  size_t most_surprising;
  // Whether its p-value is at most the setting `false-alarms`.
  bool anomalous;
} mergeforest_score;

// A value of an event.
typedef struct mergeforest_value {
  // The name of its column.
  const char *name;
  // The number or the category, as text. An empty one keeps the trace's last value.
  const char *text;
} mergeforest_value;

// An event with its time and values.
typedef struct mergeforest_event {
  // The name of its symbol.
  const char *symbol;
  // Its time in seconds since 1970, or NaN for none.
  double time;
  // It may be NULL if `length` is 0.
  const struct mergeforest_value *values;
  // The number of values.
  size_t length;
} mergeforest_event;

// The seconds from the last event so far to the trace's final one.
typedef struct mergeforest_remaining {
  // Half of such traces take longer.
  double median;
  // A tenth take less than this.
  double low;
  // A tenth take more than this.
  double high;
} mergeforest_remaining;

// The likeliest output for an input.
typedef struct mergeforest_reply {
  // The number of the output.
  uint32_t output;
  // The probability that it is right.
  double probability;
} mergeforest_reply;

// How well a model predicts the outputs of traces from their inputs.
typedef struct mergeforest_conformance {
  // The share of traces with every output right.
  double trace_accuracy;
  // The share of steps with the right output.
  double step_accuracy;
} mergeforest_conformance;

// One automaton of a model.
typedef struct mergeforest_member {
  // Its say in the vote. Only the ratios matter.
  double weight;
  // The number of states. State 0 is the start state.
  size_t states;
  // The number of transitions.
  size_t transitions;
} mergeforest_member;

// A transition of a member.
typedef struct mergeforest_transition {
  // The state that it leaves.
  uint32_t source;
  // The number of its symbol.
  uint32_t symbol;
  // The state that it enters.
  uint32_t target;
  // How often the training traces took it.
  uint64_t count;
} mergeforest_transition;

// Is told the share of the work that is done, from 0 to 1 and never falling, and returns a
// mergeforest_control. It may be called often and from any thread, but never twice at once, nor
// after it has cancelled or mergeforest_learn has returned. It must not throw or longjmp.
typedef int (*mergeforest_progress)(double done, void *user);

// The sizes and special parts of a model.
typedef struct mergeforest_info {
  // The number of members; at least 1.
  size_t members;
  // The position of the member that FlexFringe sees and the dot file draws.
  size_t representative;
  // The number of labels.
  uint32_t labels;
  // The number of symbols.
  uint32_t symbols;
  // The label of a trace that leaves an automaton, and of a tied vote.
  uint32_t rejecting_label;
  // Whether it gives scores.
  bool probabilistic;
} mergeforest_info;

// A model's figures on labelled traces. One that is not defined there is NaN.
typedef struct mergeforest_metrics {
  // The labelled traces, which are the ones that are scored.
  size_t traces;
  // The share of them that the vote gets right.
  double accuracy;
  // The mean recall of the labels other than the rejecting one.
  double sensitivity;
  // The recall of the rejecting label.
  double specificity;
  // The mean recall of all labels.
  double balanced_accuracy;
  // The share of traces that two members both get wrong, averaged over pairs.
  double double_fault;
  // The entropy of the vote in bits, averaged over traces.
  double entropy;
  // The algebraic connectivity of the members' agreement graph.
  double agreement_connectivity;
} mergeforest_metrics;

// Sends `input` to a system and returns its output, which must last until the next call. An
// `input` of NULL asks for a reset, whose answer is any string. An answer of NULL says that the
// system has failed. It is called only on the calling thread, and must not throw or longjmp.
typedef const char *(*mergeforest_answer)(const char *input, void *user);

// A system to test, and for how long.
typedef struct mergeforest_probing {
  // The system.
  mergeforest_answer answer;
  // Is passed to `answer`.
  void *user;
  // The names of the inputs.
  const char *const *inputs;
  // Their number.
  size_t input_count;
  // Go on until the tests are complete for up to this many more states than the model has.
  size_t extra_states;
  // Stop when the inputs and resets reach this number; 0 for no limit.
  uint64_t budget;
  // A reset costs as much as this many inputs; 0 for 1.
  double reset_cost;
  // A file that gets each test as it runs, and that a later call goes on from; or NULL.
  const char *log;
} mergeforest_probing;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The release of the library, as MAJOR.MINOR.PATCH. Never freed.
const char *mergeforest_version(void);

// The message of the last call that failed on this thread, valid until the next one fails there.
// Never NULL.
const char *mergeforest_last_error(void);

// Makes a cursor at the empty trace. It keeps what it needs of `model`.
enum mergeforest_status mergeforest_cursor_new(const mergeforest_model *model,
                                               mergeforest_cursor **out);

// Makes a second cursor at the same place, to try another continuation.
enum mergeforest_status mergeforest_cursor_copy(const mergeforest_cursor *cursor,
                                                mergeforest_cursor **out);

// Adds an event to the trace. The model need not know `symbol`.
enum mergeforest_status mergeforest_cursor_push(mergeforest_cursor *cursor, const char *symbol);

// The vote on the trace if it ends here.
enum mergeforest_status mergeforest_cursor_predict(const mergeforest_cursor *cursor,
                                                   struct mergeforest_prediction *out);

// Writes the probability of each of the model's labels if the trace ends here.
enum mergeforest_status mergeforest_cursor_probabilities(const mergeforest_cursor *cursor,
                                                         double *out,
                                                         size_t capacity);

// The natural logarithm of the probability that `symbol` comes next, or for NULL that the trace
// ends here. The model must be probabilistic.
enum mergeforest_status mergeforest_cursor_log_probability(const mergeforest_cursor *cursor,
                                                           const char *symbol,
                                                           double *out);

// Writes the `length` likeliest next events, the likeliest first. There are as many events as the
// model has symbols, and the end. The model must be probabilistic.
enum mergeforest_status mergeforest_cursor_next(const mergeforest_cursor *cursor,
                                                struct mergeforest_next *out,
                                                size_t length);

// How usual the trace is if it ends here. The model must be probabilistic.
enum mergeforest_status mergeforest_cursor_score(const mergeforest_cursor *cursor,
                                                 struct mergeforest_score *out);

// As mergeforest_model_p_values, for the trace if it ends here.
enum mergeforest_status mergeforest_cursor_p_value(const mergeforest_cursor *cursor, double *out);

// In words, why the trace gets its score if it ends here, or from a model without scores its
// label. The text lasts until the next such call on `cursor`, or until that is freed.
enum mergeforest_status mergeforest_cursor_reason(mergeforest_cursor *cursor, const char **out);

// Frees a cursor.
void mergeforest_cursor_free(mergeforest_cursor *cursor);

// As mergeforest_sample_add, with times and values. Either all events of a sample have times, or none has.
enum mergeforest_status mergeforest_sample_add_events(mergeforest_sample *sample,
                                                      const char *label,
                                                      const struct mergeforest_event *events,
                                                      size_t length);

// As mergeforest_cursor_push, with a time and values. After an error, the cursor is where it was.
enum mergeforest_status mergeforest_cursor_push_event(mergeforest_cursor *cursor,
                                                      const struct mergeforest_event *event);

// The time that is left. The model and the events so far must have times.
enum mergeforest_status mergeforest_cursor_remaining(const mergeforest_cursor *cursor,
                                                     struct mergeforest_remaining *out);

// How usual the trace is if it may still be running at the time `now`, or for NaN at that of its last
// event. The model must be probabilistic.
enum mergeforest_status mergeforest_cursor_running_score(const mergeforest_cursor *cursor,
                                                         double now,
                                                         struct mergeforest_score *out);

// The p-value of that score.
enum mergeforest_status mergeforest_cursor_running_p_value(const mergeforest_cursor *cursor,
                                                           double now,
                                                           double *out);

// The reason for that score. The text lasts as that of mergeforest_cursor_reason does.
enum mergeforest_status mergeforest_cursor_running_reason(mergeforest_cursor *cursor,
                                                          double now,
                                                          const char **out);

// Makes the default settings.
enum mergeforest_status mergeforest_settings_new(mergeforest_settings **out);

// Sets one key, as a line of an ini file would. An unknown key is an error.
enum mergeforest_status mergeforest_settings_set(mergeforest_settings *settings,
                                                 const char *key,
                                                 const char *value);

// Sets the keys of an ini file. After an error, none is set.
enum mergeforest_status mergeforest_settings_read_ini(mergeforest_settings *settings,
                                                      const char *path);

// A warning about a line that was ignored in an ini file, or NULL past the last.
const char *mergeforest_settings_warning(const mergeforest_settings *settings, size_t index);

// Frees settings.
void mergeforest_settings_free(mergeforest_settings *settings);

// Makes an empty sample.
enum mergeforest_status mergeforest_sample_new(mergeforest_sample **out);

// Adds a trace of `length` symbols just as it is: settings for reading do not apply.
// `label` may be NULL for none, and `symbols` if `length` is 0.
enum mergeforest_status mergeforest_sample_add(mergeforest_sample *sample,
                                               const char *label,
                                               const char *const *symbols,
                                               size_t length);

// Reads training traces, in any format that the command line takes. `settings` may be NULL for
// the defaults.
enum mergeforest_status mergeforest_sample_read(const char *path,
                                                const mergeforest_settings *settings,
                                                mergeforest_sample **out);

// Reads traces to predict, with the columns and windows that `model` was trained on.
enum mergeforest_status mergeforest_sample_read_for(const char *path,
                                                    const mergeforest_model *model,
                                                    mergeforest_sample **out);

// The number of traces; 0 for NULL.
size_t mergeforest_sample_size(const mergeforest_sample *sample);

// Frees a sample.
void mergeforest_sample_free(mergeforest_sample *sample);

// Adds a trace of `length` inputs with their outputs, from which Mealy machines are learned.
// Either all traces of a sample have outputs, or none has.
enum mergeforest_status mergeforest_sample_add_steps(mergeforest_sample *sample,
                                                     const char *const *inputs,
                                                     const char *const *outputs,
                                                     size_t length);

// The number of symbols in one trace; 0 for NULL, or if there is no such trace.
size_t mergeforest_sample_length(const mergeforest_sample *sample, size_t trace);

// The name of an output, or NULL if there is no such output. Only Mealy machines have any.
const char *mergeforest_model_output(const mergeforest_model *model, uint32_t output);

// Writes, for each trace of `sample` in turn, the reply to each of its symbols. The sample need
// have no outputs.
enum mergeforest_status mergeforest_model_replies(const mergeforest_model *model,
                                                  const mergeforest_sample *sample,
                                                  struct mergeforest_reply *out,
                                                  size_t capacity);

// Scores a model of Mealy machines on the outputs of `sample`.
enum mergeforest_status mergeforest_model_conformance(const mergeforest_model *model,
                                                      const mergeforest_sample *sample,
                                                      struct mergeforest_conformance *out);

// Describes a member.
enum mergeforest_status mergeforest_member_info(const mergeforest_model *model,
                                                size_t member,
                                                struct mergeforest_member *out);

// Writes the label of each of a member's states, or MERGEFOREST_NO_LABEL.
enum mergeforest_status mergeforest_member_labels(const mergeforest_model *model,
                                                  size_t member,
                                                  uint32_t *out,
                                                  size_t capacity);

// Writes a member's transitions, by source and then by symbol.
enum mergeforest_status mergeforest_member_transitions(const mergeforest_model *model,
                                                       size_t member,
                                                       struct mergeforest_transition *out,
                                                       size_t capacity);

// Writes the label that one member gives each trace of `sample`.
enum mergeforest_status mergeforest_member_predict(const mergeforest_model *model,
                                                   size_t member,
                                                   const mergeforest_sample *sample,
                                                   uint32_t *out,
                                                   size_t capacity);

// Writes the output of each of a Mealy machine's transitions, in the order of
// mergeforest_member_transitions.
enum mergeforest_status mergeforest_member_outputs(const mergeforest_model *model,
                                                   size_t member,
                                                   uint32_t *out,
                                                   size_t capacity);

// Learns a model. `settings` may be NULL for the defaults, and `progress` for no reports.
// `user` is passed to `progress`.
enum mergeforest_status mergeforest_learn(const mergeforest_sample *sample,
                                          const mergeforest_settings *settings,
                                          mergeforest_progress progress,
                                          void *user,
                                          mergeforest_model **out);

// Loads a model of mergeforest or of FlexFringe.
enum mergeforest_status mergeforest_model_load(const char *path, mergeforest_model **out);

// Saves the whole model. An earlier file is replaced only once the new one is complete.
enum mergeforest_status mergeforest_model_save(const mergeforest_model *model, const char *path);

// Draws the representative for Graphviz.
enum mergeforest_status mergeforest_model_save_dot(const mergeforest_model *model,
                                                   const char *path);

// Describes a model.
enum mergeforest_status mergeforest_model_info(const mergeforest_model *model,
                                               struct mergeforest_info *out);

// The name of a label, or NULL if there is no such label.
const char *mergeforest_model_label(const mergeforest_model *model, uint32_t label);

// The name of a symbol, or NULL if there is no such symbol.
const char *mergeforest_model_symbol(const mergeforest_model *model, uint32_t symbol);

// Something that the user should know of how the model was learned, or NULL past the last.
const char *mergeforest_model_note(const mergeforest_model *model, size_t index);

// What was learned and the accuracy to expect, in lines of plain words. It is empty for a model
// that was loaded, and NULL only if `model` is.
const char *mergeforest_model_summary(const mergeforest_model *model);

// Writes, for each trace of `sample` in turn, the probability of each of the model's labels.
enum mergeforest_status mergeforest_model_probabilities(const mergeforest_model *model,
                                                        const mergeforest_sample *sample,
                                                        double *out,
                                                        size_t capacity);

// Writes the vote on each trace of `sample`. A probabilistic model votes on whether its members
// accept the trace, so use mergeforest_model_score to find anomalies.
enum mergeforest_status mergeforest_model_predict(const mergeforest_model *model,
                                                  const mergeforest_sample *sample,
                                                  struct mergeforest_prediction *out,
                                                  size_t capacity);

// Writes how usual each trace of `sample` is. The model must be probabilistic.
enum mergeforest_status mergeforest_model_score(const mergeforest_model *model,
                                                const mergeforest_sample *sample,
                                                struct mergeforest_score *out,
                                                size_t capacity);

// Writes, for each trace of `sample`, the share of normal traces that score as high. The model
// must be probabilistic, and neither of format version 1 nor one of FlexFringe.
enum mergeforest_status mergeforest_model_p_values(const mergeforest_model *model,
                                                   const mergeforest_sample *sample,
                                                   double *out,
                                                   size_t capacity);

// Scores the model on the labelled traces of `sample`.
enum mergeforest_status mergeforest_model_evaluate(const mergeforest_model *model,
                                                   const mergeforest_sample *sample,
                                                   struct mergeforest_metrics *out);

// Frees a model.
void mergeforest_model_free(mergeforest_model *model);

// Learns a Mealy machine by testing a system. `settings` may be NULL. mergeforest_model_summary
// says what is then known. If the system fails, so does the call, and the log has the tests so far.
enum mergeforest_status mergeforest_probe(const struct mergeforest_probing *probing,
                                          const mergeforest_settings *settings,
                                          mergeforest_model **out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MERGEFOREST_H */
