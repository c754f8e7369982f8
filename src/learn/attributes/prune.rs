//! Takes out of a model's attributes what no test refers to.

use crate::model::attributes::Attributes;
use crate::model::attributes::features::Feature;
use crate::model::attributes::tree::{Node, Test};

/// `attributes` without the features that nothing tests, and the categories that no test names. So a later
/// file need not have those columns, and the model holds no more of the data than it uses.
pub(super) fn without_unused_columns(mut attributes: Attributes) -> Attributes {
    let Attributes { features, guards, next, remaining, label, .. } = &mut attributes;
    let trees = [next, remaining, label]
        .into_iter()
        .flat_map(|it| &mut it.forests)
        .flat_map(|it| &mut it.trees);
    let of_trees = trees.flat_map(|tree| &mut tree.0).filter_map(|node| match node {
        Node::Split { feature, test, .. } => Some((feature, test)),
        Node::Leaf(_) => None,
    });
    let of_guards = guards
        .iter_mut()
        .flat_map(|it| &mut it.conditions)
        .map(|it| (&mut it.feature, &mut it.test));
    let mut tests = Vec::from_iter(of_trees.chain(of_guards));
    tests.sort_by_key(|it| *it.0);
    let all = std::mem::take(features);
    for own in tests.chunk_by_mut(|a, b| a.0 == b.0) {
        let mut feature = all[*own[0].0].clone();
        own.iter_mut().for_each(|it| *it.0 = features.len());
        if let Feature::Category(_, names) = &mut feature {
            let codes = own
                .iter_mut()
                .filter_map(|it| if let Test::Among(codes) = it.1 { Some(codes) } else { None });
            let mut codes = Vec::from_iter(codes.flatten().filter(|code| **code >= 0));
            codes.sort_unstable();
            let listed = std::mem::take(names);
            for equal in codes.chunk_by_mut(|a, b| a == b) {
                names.push(listed[*equal[0] as usize].clone());
                equal.iter_mut().for_each(|code| **code = names.len() as i32 - 1);
            }
        }
        features.push(feature);
    }
    attributes
}
