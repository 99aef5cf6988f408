//! Identities of sums and products of integers, such as `x * y + y` and `(x + 1) * y`. To a SAT solver they are hopeless.

use std::collections::BTreeMap;

use passproof_ir::low_bits;

use crate::term::{Kind, Term, Terms};

/// The most products that are multiplied out, and the most monomials on the way.
const MOST_EXPANSIONS: usize = 32;
const MOST_MONOMIALS: usize = 256;

/// Whether the two are one polynomial, modulo their width.
pub fn are_one_polynomial(terms: &mut Terms, a: Term, b: Term) -> bool {
    let (width, mut difference) = (terms.width(a), BTreeMap::<Vec<Term>, u128>::new());
    let add = |terms: &mut Terms, difference: &mut BTreeMap<_, u128>, rest: &[Term], factors: &[Term], factor: u128| {
        let product = factors.iter().fold(vec![(rest.to_vec(), factor)], |product, &next| {
            let sum = terms.linear(&[(next, 1)]);
            let summands =
                || sum.parts.iter().map(|&(atom, factor)| (Some(atom), factor)).chain([(None, sum.constant)]);
            let times = |(monomial, own): (Vec<Term>, u128)| {
                summands().map(move |(atom, factor)| {
                    (monomial.iter().copied().chain(atom).collect(), own.wrapping_mul(factor))
                })
            };
            product.into_iter().flat_map(times).collect()
        });
        for (mut monomial, factor) in product {
            monomial.sort_unstable();
            let sum = difference.entry(monomial).or_default();
            *sum = low_bits(sum.wrapping_add(factor), width);
        }
        difference.retain(|_, factor| *factor != 0);
    };
    add(terms, &mut difference, &[], &[a], 1);
    add(terms, &mut difference, &[], &[b], u128::MAX);
    for _ in 0..MOST_EXPANSIONS {
        let is_composite = |atom: &Term| matches!(terms[*atom].kind, Kind::Mul | Kind::Add);
        let newest = difference.keys().flatten().copied().filter(is_composite).max();
        let Some(newest) = newest.filter(|_| difference.len() <= MOST_MONOMIALS) else { break };
        let node = terms[newest];
        for (mut rest, factor) in Vec::from_iter(difference.extract_if(.., |monomial, _| monomial.contains(&newest))) {
            rest.remove(rest.partition_point(|&atom| atom < newest));
            if node.kind == Kind::Mul {
                add(terms, &mut difference, &rest, node.operands(), factor);
            } else {
                node.operands().iter().for_each(|&summand| add(terms, &mut difference, &rest, &[summand], factor));
            }
        }
    }
    difference.is_empty()
}
