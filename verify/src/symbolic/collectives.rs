//! Barriers, subgroup operations and derivatives, as one invocation sees them.
//!
//! The other invocations run the same program on their own inputs. So a result is known only by the terms of its operands and by
//! the condition under which control gets there, and is the same on both sides just if those terms are.

use std::hash::BuildHasher;

use passproof_interp::interface::{Class, Leaf};
use passproof_interp::program::{Collective, CollectiveOp, Combine, ScanExtent, Slot, Stage, SyncScope};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Cause, Executor, Role};
use crate::condition::Condition;
use crate::memory::Datum;
use crate::term::{Kind, Term};
use crate::world::Name;

impl Executor<'_> {
    /// The widest set of invocations, up to a workgroup, in which the term is sure to have one value.
    fn uniformity(&mut self, root: Term) -> SyncScope {
        let (world, interface) = (&*self.world, self.plan.interface);
        let is_kernel = interface.launches.stage == Stage::Compute;
        for term in world.terms.cone_by(&[root], |term| {
            if self.uniformity.contains_key(&term) { &[] } else { world.terms[term].operands() }
        }) {
            let is_shared = |port| interface[port].sharers == 0 && (is_kernel || !interface[port].key.is_memory());
            let own = match (world.terms[term].kind, world.name(term)) {
                _ if self.uniformity.contains_key(&term) => continue,
                _ if world.broadcast.contains(&term) => SyncScope::Subgroup,
                (_, Some(Name::GroupId(_) | Name::GroupCount(_) | Name::GroupSize(_) | Name::SubgroupSize)) => {
                    SyncScope::Workgroup
                }
                (_, Some(Name::Leaf(port, ..) | Name::Target(port, _) | Name::Offset(port, _) | Name::Size(port)))
                    if is_shared(port) =>
                {
                    SyncScope::Workgroup
                }
                (_, Some(Name::FirstLog)) if is_kernel => SyncScope::Workgroup,
                (Kind::Var(_) | Kind::Undef(_) | Kind::Apply(_) | Kind::Instance { .. } | Kind::Float(_), _) => {
                    SyncScope::Invocation
                }
                _ => SyncScope::Workgroup,
            };
            let scope =
                world.terms[term].operands().iter().map(|operand| self.uniformity[operand]).fold(own, SyncScope::min);
            self.uniformity.insert(term, scope);
        }
        self.uniformity[&root]
    }

    /// A term that names the invocations of `scope` which are here together. A condition on which they all agree chooses none.
    fn company(&mut self, scope: SyncScope, token: Option<Slot>) -> Term {
        // A bound holds for all invocations, so none of them has stayed behind where paths were cut.
        let conditions = &mut self.world.conditions;
        let uncut = self.record.cuts.iter().fold(Condition::ALWAYS, |uncut, &cut| conditions.unless(uncut, cut));
        let condition = conditions.restrict(self.path.condition, uncut);
        let condition = self.world.term(condition);
        let mut parts = self.world.terms.conjuncts(condition, &mut FxHashSet::default());
        parts.retain(|&part| self.uniformity(part) < scope);
        parts.sort_unstable();
        parts.extend(token.map(|token| self.get(token).bits).filter(|&token| self.world.terms.value(token).is_none()));
        let round = self.object_constant(self.choices.scope);
        parts.into_iter().fold(round, |all, part| self.world.terms.pair(all, part))
    }

    /// A term that names what is computed, and from which operands.
    fn request(&mut self, op: CollectiveOp, operands: &[Datum]) -> Term {
        let mut all = self.world.terms.constant(64, FxBuildHasher.hash_one(op).into());
        for &operand in operands {
            let operand = self.instance(operand, true);
            all = [operand.bits, operand.poison].into_iter().fold(all, |all, part| self.world.terms.pair(all, part));
        }
        all
    }

    /// The term that names the results of a collective. Where AFTER has one like it on other terms, BEFORE may take the results of that,
    /// and it is then left to show that the operands are equal. They are so in every invocation if they are in an arbitrary one.
    fn results_key(&mut self, op: CollectiveOp, company: Term, operands: &[Datum]) -> Term {
        let request = self.request(op, operands);
        let key = self.world.terms.pair(request, company);
        let widths = operands.iter().map(|operand| self.world.terms.width(operand.bits)).collect();
        let is_definite = !operands.iter().any(|operand| operand.has_undef(&self.world.terms));
        match self.choices.counterpart((op, company, widths), is_definite.then_some((key, operands))) {
            Some((their_key, theirs)) if !self.choices.after.has(key) => {
                let when = self.reached();
                self.record.pairings.extend(operands.iter().zip(theirs).map(|(&ours, theirs)| (when, [ours, theirs])));
                their_key
            }
            _ => key,
        }
    }

    fn answer(&mut self, key: Term, index: u32, to: Slot, is_broadcast: bool) {
        let width = self.program.width(to);
        let leaf = Leaf { bit_offset: 0, bits: width, class: Class::Int };
        let value = self.plan.outside(self.world, leaf, |world, field| {
            world.variable(Name::Convergent(key, index, field), field.width(width.into()))
        });
        // After a loop, invocations that left it in different rounds hold different ones.
        if is_broadcast && self.choices.scope == 0 {
            self.world.broadcast.extend([value.bits, value.poison]);
        }
        self.set(to, value);
    }

    pub(super) fn collective(&mut self, collective: &Collective) {
        let slots =
            |span: passproof_interp::program::Span| span.of(&self.program.scalars).iter().map(|scalar| scalar.bits);
        let (results, operands): (Vec<Slot>, Vec<Slot>) =
            (slots(collective.results).collect(), slots(collective.operands).collect());
        let operands: Vec<Datum> = operands.into_iter().map(|slot| self.get(slot)).collect();
        let company = self.company(collective.scope, collective.token);
        match collective.op {
            CollectiveOp::Barrier => {
                let company = self.world.variable(Name::Convergent(company, 0, crate::term::Field::Bits), 64);
                self.synchronise(Cause::Barrier(collective.scope), vec![Datum::number(company)]);
            }
            CollectiveOp::Quad => {
                for (&operand, corners) in operands.iter().zip(results.chunks(4)) {
                    let request = self.request(collective.op, &[operand]);
                    let company = self.choices.quad(
                        &mut self.world.conditions,
                        request,
                        self.path.condition,
                        company,
                        collective.token.is_none(),
                    );
                    let key = self.world.terms.pair(request, company);
                    corners.iter().zip(0..).for_each(|(&to, corner)| self.answer(key, corner, to, false));
                }
            }
            CollectiveOp::Shuffle(_) => {
                let is_broadcast = self.uniformity(operands[0].bits) >= SyncScope::Subgroup;
                for (&value, &to) in operands[1..].iter().zip(&results) {
                    let key = self.results_key(collective.op, company, &[operands[0], value]);
                    // Whichever invocation it reads, BEFORE may get the value that all of them have.
                    let is_needless = self.choices.role != Role::After && !self.choices.after.has(key);
                    if is_needless
                        && [value.bits, value.poison]
                            .into_iter()
                            .all(|part| self.uniformity(part) >= SyncScope::Subgroup)
                    {
                        self.set(to, value);
                    } else {
                        self.answer(key, 0, to, is_broadcast);
                    }
                }
            }
            op => {
                let is_broadcast = matches!(
                    op,
                    CollectiveOp::Ballot
                        | CollectiveOp::Scan { extent: ScanExtent::All, combine: Combine::Int(_) | Combine::First(_) }
                );
                let key = self.results_key(op, company, &operands);
                results.iter().zip(0..).for_each(|(&to, index)| self.answer(key, index, to, is_broadcast));
                // A subgroup of up to 64 has no second half, and a vote of defined bits is defined.
                if let (CollectiveOp::Ballot, &[low, high]) = (op, &results[..]) {
                    if operands[0].poison == Term::FALSE && operands[0].bits <= Term::TRUE {
                        [low, high].into_iter().for_each(|half| {
                            let bits = if operands[0].bits == Term::FALSE {
                                self.world.terms.constant(64, 0)
                            } else {
                                self.get(half).bits
                            };
                            self.set(half, Datum::number(bits));
                        });
                    }
                    if self.plan.interface.launches.subgroups < 128 {
                        let zero = Datum::number(self.world.terms.constant(64, 0));
                        self.set(high, zero);
                    }
                }
            }
        }
    }
}
