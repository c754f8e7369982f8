//! The particle filter: weigh each particle by its prediction, resample, propagate.

use libm::{exp, log};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::family::{Draws, FieldContext, Slot, Stored, Value, is_count};
use crate::math::log_sum;
use crate::parallel::{self, in_pool};

/// Stands for the log of 0, so that one impossible value cannot make every weight undefined.
const IMPOSSIBLE: f64 = -1e12;

/// The Dirichlet prior adds this to every component's count of records. A record never moves to
/// another component, so with a weaker prior the first few components would take all records.
const PRIOR_RECORDS: f64 = 2.0;

/// With fewer tokens than this over all particles, waking threads costs more than it saves.
const WORTH_THREADS: usize = 4096;

/// What all particles have in common.
pub(super) struct Scene<'a> {
    /// For each field, its family before any data.
    pub(super) blanks: &'a [Slot],
    pub(super) contexts: Vec<FieldContext>,
    /// At least 1.
    pub(super) classes: usize,
    /// The most components of a class.
    pub(super) components: usize,
    pub(super) seed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Component<S = Slot> {
    class: usize,
    count: f64,
    pub(super) fields: Vec<S>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Particle<S = Slot> {
    /// The weights of all particles add up to 1.
    pub(super) log_weight: f64,
    /// Those that have had a record.
    pub(super) components: Vec<Component<S>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Filter<S = Slot> {
    /// The records learned, which keys the random draws.
    steps: u64,
    pub(super) particles: Vec<Particle<S>>,
}

/// A component that a record may have come from.
#[derive(Clone, Copy)]
pub(super) struct Cause<'a> {
    pub(super) class: usize,
    /// Its position in the particle; `None` stands for all of the class that are still empty.
    component: Option<usize>,
    pub(super) fields: &'a [Slot],
    pub(super) log_prior: f64,
    /// The log probability of the component and the record together.
    pub(super) log_joint: f64,
}

impl Cause<'_> {
    /// Makes it the cause of a record that lacks the `value` of `field`.
    pub(super) fn leave_out(&mut self, field: usize, value: &Value, context: &FieldContext) {
        self.log_joint -= self.fields[field].log_predictive(value, context).max(IMPOSSIBLE);
    }
}

impl Particle {
    /// The components of `class`, or of all classes.
    fn causes<'a>(
        &'a self,
        class: Option<usize>,
        scene: &'a Scene<'_>,
        mut log_likelihood: impl FnMut(Option<usize>, &[Slot]) -> f64,
    ) -> Vec<Cause<'a>> {
        let prior = PRIOR_RECORDS * (scene.classes * scene.components) as f64;
        let total = self.components.iter().map(|c| c.count).sum::<f64>() + prior;
        let mut cause = |class, component, fields, weight: f64| {
            let log_prior = log(weight / total);
            let log_joint = log_prior + log_likelihood(component, fields).max(IMPOSSIBLE);
            Cause { class, component, fields, log_prior, log_joint }
        };
        let mut empty = vec![scene.components; scene.classes];
        let wanted = |other: usize| class.is_none_or(|class| class == other);
        let mut causes = Vec::with_capacity(self.components.len() + scene.classes);
        for (position, Component { class, count, fields }) in self.components.iter().enumerate() {
            empty[*class] = empty[*class].saturating_sub(1);
            if wanted(*class) {
                causes.push(cause(*class, Some(position), fields, count + PRIOR_RECORDS));
            }
        }
        for (class, empty) in empty.into_iter().enumerate() {
            if empty > 0 && wanted(class) {
                causes.push(cause(class, None, scene.blanks, empty as f64 * PRIOR_RECORDS));
            }
        }
        causes
    }
}

/// The fields that a record has, each with its position.
fn present(values: &[Option<Value>]) -> impl Iterator<Item = (usize, &Value)> {
    values.iter().enumerate().filter_map(|(field, value)| Some((field, value.as_ref()?)))
}

impl Filter {
    pub(super) fn new(particles: usize) -> Self {
        let blank = Particle { log_weight: -log(particles as f64), components: Vec::new() };
        Self { steps: 0, particles: vec![blank; particles] }
    }

    fn is_heavy(&self, values: &[Option<Value>]) -> bool {
        let size: usize = present(values).map(|(_, value)| 2 + value.tokens.len()).sum();
        let components: usize = self.particles.iter().map(|p| p.components.len()).sum();
        size * components >= WORTH_THREADS
    }

    fn map<'a, T: Send>(
        &'a self,
        parallel: bool,
        map: impl Fn((usize, &'a Particle)) -> T + Sync + Send,
    ) -> Vec<T> {
        match parallel {
            true => parallel::map_range(self.particles.len(), |number| {
                map((number, &self.particles[number]))
            }),
            false => self.particles.iter().enumerate().map(map).collect(),
        }
    }

    fn update(&mut self, parallel: bool, update: impl Fn((usize, &mut Particle)) + Sync + Send) {
        match parallel && in_pool() {
            true => self.particles.par_iter_mut().enumerate().for_each(update),
            false => self.particles.iter_mut().enumerate().for_each(update),
        }
    }

    /// For each particle, where `values` may have come from. Its weight is part of `log_joint`.
    pub(super) fn explain<'a>(
        &'a self,
        values: &[Option<Value>],
        scene: &'a Scene<'_>,
    ) -> Vec<Vec<Cause<'a>>> {
        self.map(self.is_heavy(values), |(_, particle)| {
            particle.causes(None, scene, |_, fields| {
                let of_field = |(field, value): (usize, _)| {
                    fields[field].log_predictive(value, &scene.contexts[field])
                };
                particle.log_weight + present(values).map(of_field).sum::<f64>()
            })
        })
    }

    pub(super) fn learn(
        &mut self,
        values: &[Option<Value>],
        class: Option<usize>,
        weight: f64,
        scene: &Scene<'_>,
    ) {
        self.steps += 1;
        let (step, parallel) = (self.steps, self.is_heavy(values));
        // The chosen component must learn by the same random walk that gave the particle its
        // weight.
        let walk = |particle: usize, component: Option<usize>, field: usize| {
            let component = component.map_or(0, |position| position as u64 + 1);
            let place = (particle as u64) << 44 | component << 20 | field as u64;
            Draws::new(scene.seed, b"walk    ", [step, place])
        };
        let offers = self.map(parallel, |(number, particle)| {
            let causes = particle.causes(class, scene, |component, fields| {
                let of_field = |(field, value): (usize, _)| {
                    let draws = &mut walk(number, component, field);
                    fields[field].log_estimate(value, &scene.contexts[field], draws)
                };
                present(values).map(of_field).sum()
            });
            let evidence = log_sum(causes.iter().map(|cause| cause.log_joint));
            let chances: Vec<f64> = causes.iter().map(|c| exp(c.log_joint - evidence)).collect();
            let places: Vec<_> = causes.iter().map(|c| (c.class, c.component)).collect();
            (evidence, chances, places)
        });

        let draws = &mut Draws::new(scene.seed, b"resample", [step, 0]);
        let ancestors = self.resample(offers.iter().map(|offer| offer.0), draws);
        let choose = |ancestor: usize| {
            let (_, chances, places) = &offers[ancestor];
            (ancestor, places[draws.pick(chances)])
        };
        let choices: Vec<_> = ancestors.into_iter().map(choose).collect();

        self.update(parallel, |(number, Particle { components, .. })| {
            let (ancestor, (class, position)) = choices[number];
            let end = components.len();
            if position.is_none() {
                components.push(Component { class, count: 0.0, fields: scene.blanks.to_vec() });
            }
            let component = &mut components[position.unwrap_or(end)];
            component.count += weight;
            for (field, value) in present(values) {
                let draws = &mut walk(ancestor, position, field);
                let context = &scene.contexts[field];
                component.fields[field].edit(|family| family.learn(value, weight, context, draws));
            }
        });
        self.revise(scene, false);
    }

    /// Multiplies the weights by the `evidence`, and resamples systematically if the effective
    /// sample size is below half the particles. Returns each particle's ancestor.
    fn resample(&mut self, evidence: impl Iterator<Item = f64>, draws: &mut Draws) -> Vec<usize> {
        let particles = &mut self.particles;
        particles.iter_mut().zip(evidence).for_each(|(p, evidence)| p.log_weight += evidence);
        let total = log_sum(particles.iter().map(|particle| particle.log_weight));
        particles.iter_mut().for_each(|p| p.log_weight = (p.log_weight - total).max(IMPOSSIBLE));
        let weights: Vec<f64> = particles.iter().map(|particle| exp(particle.log_weight)).collect();
        let count = weights.len();
        if weights.iter().map(|weight| weight * weight).sum::<f64>() * count as f64 <= 2.0 {
            return (0..count).collect();
        }
        let (offset, mut ancestor, mut reached) = (draws.uniform(), 0, weights[0]);
        let next = |number: usize| {
            while reached * (count as f64) < number as f64 + offset && ancestor + 1 < count {
                ancestor += 1;
                reached += weights[ancestor];
            }
            ancestor
        };
        let ancestors: Vec<usize> = (0..count).map(next).collect();
        let log_weight = -log(count as f64);
        let copy = |&ancestor: &usize| Particle { log_weight, ..particles[ancestor].clone() };
        *particles = ancestors.iter().map(copy).collect();
        ancestors
    }

    /// Revises the families that want it. `last` says that no more records will come.
    pub(super) fn revise(&mut self, scene: &Scene<'_>, last: bool) {
        let components = self.particles.iter().flat_map(|particle| &particle.components);
        let mut slots = components.flat_map(|c| c.fields.iter().zip(&scene.contexts));
        if !slots.any(|(slot, context)| slot.wants_revision(context, last)) {
            return;
        }
        let step = self.steps;
        self.update(true, |(number, particle)| {
            let draws = &mut Draws::new(scene.seed, b"revise  ", [step, number as u64]);
            for component in &mut particle.components {
                for (slot, context) in component.fields.iter_mut().zip(&scene.contexts) {
                    if slot.wants_revision(context, last) {
                        slot.edit(|family| family.revise(context, draws));
                    }
                }
            }
        });
    }

    fn components(&mut self) -> impl Iterator<Item = &mut Component> {
        self.particles.iter_mut().flat_map(|particle| &mut particle.components)
    }

    pub(super) fn fade(&mut self, factor: f64) {
        self.components().for_each(|c| c.scale(factor, |family| family.fade(factor)));
    }

    /// A copy that is to learn a new source. The old counts of each class are scaled down to at
    /// most `records`.
    pub(super) fn renewed(&self, records: f64, classes: usize) -> Self {
        let mut renewed = self.clone();
        for Particle { components, .. } in &mut renewed.particles {
            let mut counts = vec![0.0; classes];
            components.iter().for_each(|component| counts[component.class] += component.count);
            for component in components {
                let factor = (records / counts[component.class]).min(1.0);
                component.scale(factor, |family| family.renew(factor));
            }
        }
        renewed
    }

    pub(super) fn keep_tokens(&mut self, field: usize, kept: &[bool]) {
        self.components().for_each(|c| c.fields[field].edit(|family| family.keep_tokens(kept)));
    }
}

impl Component {
    fn scale(&mut self, factor: f64, edit: impl Fn(&mut dyn Stored)) {
        self.count *= factor;
        self.fields.iter_mut().for_each(|slot| slot.edit(&edit));
    }
}

impl Filter<Box<RawValue>> {
    /// The filter that a file describes, unless it is damaged.
    pub(super) fn load(self, scene: &Scene<'_>) -> Option<Filter> {
        let component = |Component { class, count, fields }: Component<Box<RawValue>>| {
            if class >= scene.classes || !is_count(count) || fields.len() != scene.blanks.len() {
                return None;
            }
            let parts = fields.iter().zip(scene.blanks).zip(&scene.contexts);
            let fields = parts.map(|((text, blank), context)| {
                blank.load(text).ok().filter(|slot| slot.is_valid(context))
            });
            Some(Component { class, count, fields: fields.collect::<Option<_>>()? })
        };
        let particle = |Particle { log_weight, components }| {
            let components = components.into_iter().map(component).collect::<Option<_>>()?;
            (IMPOSSIBLE..1.0).contains(&log_weight).then_some(Particle { log_weight, components })
        };
        let particles: Vec<_> = self.particles.into_iter().map(particle).collect::<Option<_>>()?;
        (!particles.is_empty() && self.steps < 1 << 62)
            .then_some(Filter { steps: self.steps, particles })
    }
}
