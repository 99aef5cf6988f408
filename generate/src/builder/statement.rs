//! The table of statements, and runs of them.

use passproof_ir::{Op, Type};
use smallvec::SmallVec;

use super::scope::Mark;
use super::{Builder, Demand, Phase, Risk};
use crate::features::all_of;
use crate::recipe::{Language, Row};
use crate::{Features, Stage, odds};

type Build = fn(&mut Builder) -> Option<()>;

pub(super) struct Statement {
    /// Whether it makes blocks.
    branches: bool,
    build: Build,
}

macro_rules! statements {
    ($($weight:literal $language:ident $branches:literal [$($needs:ident)*] $build:ident;)*) => {
        &[$(Row {
            weight: $weight,
            language: Language::$language,
            needs: all_of!($($needs)*),
            form: Statement { branches: $branches, build: |builder| builder.$build() },
        },)*]
    };
}

pub(super) const STATEMENTS: &[Row<Statement>] = statements! {
    12 Both  false []                                 definition;
    6  Both  false []                                 observation;
    3  Both  false [UNFOLDED]                         constant_observation;
    5  Both  false []                                 assignment;
    4  Both  false []                                 update;
    4  Both  false []                                 inspection;
    2  Both  false [LOCALS]                           local;
    1  Both  false [GLOBALS]                          global;
    1  Both  false []                                 buffer;
    2  Both  false [COPIES]                           object_copy;
    2  Both  false [COPIES LOCALS]                    snapshot;
    1  Llvm  false [COPIES]                           fill;
    2  Both  false [ATOMICS]                          atomic;
    1  Llvm  false [INTRINSICS VECTORS]               masked_access;
    1  Llvm  false [INTRINSICS VECTORS ESCAPES]       scattered_access;
    1  Llvm  false [INTRINSICS FLAGS]                 assumption;
    1  Spirv false [ARRAYS DYNAMIC_INDICES DIVISIONS] runtime_array;
    1  Both  false []                                 view;
    2  Llvm  false [POINTER_MERGES]                   pointer_selection;
    1  Llvm  false [ESCAPES]                          stored_pointer;
    1  Llvm  false [ADDRESS_SPACES]                   generic_view;
    2  Llvm  false [BYTE_OFFSETS]                     punned_view;
    3  Both  false [CALLS]                            call;
    1  Llvm  false [EXTERNAL_CALLS]                   external_call;
    1  Llvm  false [PRECISE]                          precise_marker;
    2  Llvm  false [MASKED_REGIONS]                   masked_region;
    2  Both  true  [FLOAT_CHAINS]                     chain_definition;
    3  Both  true  [WORKGROUPS]                       cooperation;
    2  Both  true  [MESSAGE_PASSING]                  message_passing;
    4  Both  false [SUBGROUPS]                        subgroup_definition;
    1  Spirv false [SUBGROUPS]                        subgroup_barrier;
    2  Both  true  [WATERFALLS]                       waterfall;
    3  Spirv false [TEXTURES]                         texture_definition;
    3  Spirv false [STORAGE_IMAGES]                   storage_image_statement;
    2  Spirv false [DEVICE_ADDRESSES]                 device_buffer;
    1  Spirv false [RAY_QUERIES]                      ray_query;
    2  Spirv false [AGGREGATE_VARYINGS]               varying_object;
    2  Spirv false [FRAGMENT_STORES]                  tally;
    2  Spirv true  [DERIVATIVES]                      derivative_definition;
    1  Spirv true  [DISCARD]                          discard;
    3  Spirv true  []                                 stage_event;
    5  Both  true  [BRANCHES]                         conditional;
    2  Both  true  [SWITCHES]                         switch;
    5  Both  true  [LOOPS]                            counted_loop;
    3  Both  true  [EXITS]                            conditional_exit;
    2  Llvm  true  [IRREDUCIBLE]                      irreducible_loop;
    1  Both  true  [UNREACHABLE]                      dead_block;
    1  Both  true  [UNREACHABLE]                      impossible_branch;
};

/// Left to the deck, half of the small programs that may have one of these would have none.
const STAPLES: [(Features, Build); 13] = [
    (Features::LOOPS, |builder| builder.counted_loop()),
    (Features::SUBGROUPS.union(Features::BRANCHES), |builder| builder.divergent_subgroup_definition()),
    (Features::TEXTURES, |builder| builder.texture_definition()),
    (Features::MESSAGE_PASSING, |builder| builder.message_passing()),
    (Features::DEVICE_ADDRESSES, |builder| builder.device_buffer()),
    (Features::DISCARD, |builder| builder.discard()),
    (Features::CALLS, |builder| builder.call()),
    (Features::WORKGROUPS, |builder| builder.cooperation()),
    (Features::WORKGROUPS.union(Features::ATOMICS), |builder| builder.divergent_tally()),
    (Features::STORAGE_IMAGES, |builder| builder.storage_image_statement()),
    (Features::DERIVATIVES, |builder| builder.derivative_definition()),
    (Features::FLOAT_CHAINS, |builder| builder.chain_definition()),
    (Features::RAY_QUERIES, |builder| builder.ray_query()),
];

/// A program ends in each of these that its profile favours, so that the pass has something to do.
const FINALES: [(Features, Build); 2] = [
    (Features::BROADCASTS, |builder| builder.broadcast_observation()),
    (Features::PRECISE, |builder| {
        // A value also depends on what decides whether it is computed.
        if builder.sometimes(Features::BRANCHES, odds::BRANCH_BEFORE_MARKER) {
            builder.conditional();
        }
        builder.precise_marker()
    }),
];

/// How deeply statements nest.
const MOST_EXITS: usize = 8;

impl Builder<'_, '_> {
    /// Fills the entry point until the program has about `size` instructions, and returns from it.
    pub(super) fn entry_body(&mut self, size: usize) {
        self.frame.limit = size;
        let staples: SmallVec<[Build; 8]> = STAPLES.iter().filter(|row| self.has(row.0)).map(|row| row.1).collect();
        for index in self.choose.rotation(staples.len()) {
            let lead = self.choose.below(self.room() / (1 + staples.len().max(2)));
            if lead > 0 {
                self.statements(lead);
            }
            if self.room() >= 12 {
                self.as_statement(staples[index]);
            }
        }
        if self.room() > 0 {
            self.statements(self.room());
        }
        for (feature, build) in FINALES {
            if !self.recipe.spirv && self.has(feature) && self.recipe.favoured.contains(feature) {
                self.as_statement(build);
            }
        }
        if self.recipe.stage.has_varyings() {
            self.as_statement(Self::built_in_outputs);
        }
        self.observe_globals();
        self.finish_body();
    }

    pub(super) fn finish_body(&mut self) {
        let may_fork = self.has(Features::BRANCHES) && (self.frame.level > 0 || self.recipe.stage != Stage::Task);
        if may_fork && self.sometimes(Features::EXITS, odds::FORKED_RETURN) {
            self.forked_return();
        } else {
            self.leave(Mark::default());
        }
    }

    /// Closes the scope from `mark`, and returns.
    pub(super) fn leave(&mut self, mark: Mark) {
        let ty = self.function_mut().result;
        let demand = Demand { tolerated: self.frame.result_risk, ..Demand::PLAIN };
        let result = (ty != Type::VOID).then(|| self.demanding(demand, |builder| builder.value(ty)));
        self.close(mark);
        self.emit(Op::Return, Type::VOID, result.as_slice());
        self.launch.has_left |= self.frame.level == 0;
    }

    /// At least one statement, and about `size` instructions.
    pub(super) fn statements(&mut self, size: usize) {
        let outer = std::mem::replace(&mut self.frame.limit, self.emitted + size);
        loop {
            let nesting = self.frame.exits.len();
            let may_branch = if self.room() >= 6 {
                nesting < MOST_EXITS
            } else {
                (1..3).contains(&nesting) && self.choose.chance(odds::BRANCH_WITHOUT_ROOM)
            };
            self.statement(may_branch);
            if self.emitted >= self.frame.limit {
                break;
            }
        }
        self.frame.limit = outer;
    }

    /// How many instructions are left for the current run of statements.
    pub(super) fn room(&self) -> usize {
        self.frame.limit.saturating_sub(self.emitted)
    }

    /// A size for the statements inside another.
    pub(super) fn inner_size(&mut self) -> usize {
        let most = self.choose.pick(&odds::BODY_SIZES);
        self.choose.below(most.min(self.room() * 2 / 3))
    }

    pub(super) fn statement(&mut self, may_branch: bool) {
        self.as_statement(|builder| {
            loop {
                let row = builder.statements.draw(builder.choose);
                if (may_branch || !row.branches) && (row.build)(builder).is_some() {
                    break;
                }
            }
        });
    }

    /// Runs `build` under a fresh demand.
    fn as_statement<T>(&mut self, build: impl FnOnce(&mut Self) -> T) {
        let demand = Demand {
            tolerated: self.choose.pick(&[Risk::Inexact, Risk::Inexact, Risk::Undefined]),
            phase: Phase::Runtime,
            depth: self.choose.pick(&odds::EXPRESSION_DEPTHS),
            precise: self.recipe.spirv && self.sometimes(Features::PRECISE, odds::EVEN),
        };
        let outer_risk = std::mem::take(&mut self.risk);
        self.demanding(demand, build);
        self.risk = outer_risk;
    }

    /// A value for later statements to use.
    pub(super) fn definition(&mut self) -> Option<()> {
        let ty = self.any_type();
        let value = self.computed(ty);
        self.offer(value);
        Some(())
    }

    fn observation(&mut self) -> Option<()> {
        let ty = self.any_type();
        let value = self.computed(ty);
        self.output(value);
        Some(())
    }

    fn broadcast_observation(&mut self) -> Option<()> {
        let scalar = self.scalar_type();
        let ty = self.vector_of(scalar)?;
        let value = self.broadcast(ty)?;
        self.output(value);
        Some(())
    }

    /// The result of folding, where nothing else can hide it.
    fn constant_observation(&mut self) -> Option<()> {
        let specialises =
            self.recipe.spirv && self.sometimes(Features::CONSTANT_EXPRESSIONS, odds::SPECIALISED_OBSERVATION);
        let phase = if specialises { Phase::Specialised } else { Phase::Constant };
        let ty = self.any_type();
        let value = self.computed_at(phase, ty);
        self.output(value);
        Some(())
    }
}
