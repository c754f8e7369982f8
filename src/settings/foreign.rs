//! FlexFringe's keys and values that have no setting here.

/// Keys that change no result of the heuristics and modes we have: dead in FlexFringe itself,
/// about its logging or memory, or read only by heuristics and modes that are refused by name.
const WITHOUT_EFFECT: &str = "data-name logpath debugdir debug addtails evalpar runs swaddshorter \
    predictdata finalred satdfabound ktails extrapar storemerges batchsize \
    max_counterexample_length aptafile2 redbluethreshold streaming_batchsize use_active_learning \
    satsolver satoffset satplus satfinalred satgreedy satmergesinks symmetry forcing searchdeep \
    searchlocal searchglobal searchpartial searchsinks depthcheckmaxdepth diffsize diffmaxlength \
    diffmin numoftables vectordimension futuresteps conditionalprob minhash minhashsize \
    alphabetsize epsilon delta mu pref_L pref_K bootstrap_R active_learning_algorithm \
    al_max_n_states al_max_search_depth al_num_cex_search al_oracle al_oracle2 \
    al_system_under_learning al_system_under_learning_2 al_batch_size al_cex_search_strategy \
    al_ii_handler_name al_ii_handler_initializer al_long_term_dep_winsize al_test_empty_string \
    al_save_runtime_for_space al_adjust_threshold al_rejecting_label al_start_symbol al_end_symbol \
    postgresql-connstring postgresql-droptbls distancemetric randominitialization";

/// Keys that would change the result. They are accepted only when switched off.
const LACKING: &str = "parentsizethreshold sinkidentical convertsinks depthcheck symbolcheck \
    predictminimum postgresql-tblname";

/// Keys whose values name a part of FlexFringe, so that an unknown value is one we lack.
pub(crate) const NAMING_A_PART: [&str; 3] = ["heuristic-name", "base-heuristic", "mode"];

/// What does the work of a `part` of FlexFringe that splits states on times or attributes.
pub(super) fn instead(part: &str) -> Option<&'static str> {
    ["rtiplus", "gini"].iter().any(|name| name.eq_ignore_ascii_case(part)).then_some(
        "`mergeforest learn` with forest learns waits from times, and guards from attributes or \
         --value-column (see docs/guards.md); ",
    )
}

pub(super) fn without_effect() -> impl Iterator<Item = &'static str> {
    WITHOUT_EFFECT.split_whitespace()
}

pub(super) fn lacking() -> impl Iterator<Item = &'static str> {
    LACKING.split_whitespace()
}

pub(super) fn is_off(value: &str) -> bool {
    value.is_empty()
        || value.parse::<f64>().is_ok_and(|number| number <= 0.0)
        || <bool as super::Value>::parse(value) == Ok(false)
}
