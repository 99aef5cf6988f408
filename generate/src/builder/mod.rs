//! Builds one program, for either language.
//!
//! Statements ask for values, and a value is made by asking for its operands, so whatever is computed has a user and the
//! right type. Parameters, inputs, objects and helper functions come into being when they are first asked for.
//! [`expression`] and [`statement`] hold the tables; the other modules hold their rows. A row that does not apply returns
//! `None` before it emits anything, and another is drawn.

mod access;
mod address;
mod algebra;
mod arithmetic;
mod atomics;
mod branches;
mod calls;
mod composites;
mod constants;
mod conversions;
mod counting;
mod debug;
mod expression;
mod floats;
mod gpu;
mod guest;
mod handles;
mod indices;
mod interface;
mod library;
mod loops;
mod masks;
mod mutations;
mod objects;
mod palette;
mod records;
mod relays;
mod resources;
mod scope;
mod statement;
mod vectors;

use std::fmt::Write;

use passproof_ir::{Block, ConstKind, Func, Function, Inst, InstData, Linkage, Module, Op, Symbol, Type, Types, Value};

use self::branches::{Exit, Phi};
use self::calls::{Helper, Parameter};
use self::constants::RecentConstants;
use self::debug::DebugScope;
use self::expression::{EXPRESSIONS, Expression};
use self::gpu::{Bindings, Images, Launch, Varyings};
use self::guest::Host;
use self::interface::Interface;
use self::objects::Place;
use self::palette::Palette;

use self::scope::Known;
use self::statement::{STATEMENTS, Statement};
use crate::choices::Choices;
use crate::odds::Odds;
use crate::recipe::{Deck, Recipe};
use crate::{Features, odds};

/// How far a value may be from having one right answer. Branching on one that has none wastes the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    #[default]
    None,
    /// It depends on float arithmetic that may be rewritten, or on the payload of a NaN.
    Inexact,
    /// It may be poison or `undef`.
    Undefined,
}

/// When a value is computed. Each phase allows fewer operations than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Runtime,
    /// Once for all invocations, from the inputs that they share.
    Uniform,
    /// By instructions on constants.
    Constant,
    /// By `OpSpecConstantOp`.
    Specialised,
}

/// What is asked of the value being made.
#[derive(Clone, Copy)]
struct Demand {
    tolerated: Risk,
    phase: Phase,
    /// How many more levels of operations it may have.
    depth: u8,
    /// Whether float arithmetic gets `NoContraction`.
    precise: bool,
}

impl Demand {
    const PLAIN: Demand = Demand { tolerated: Risk::None, phase: Phase::Runtime, depth: 1, precise: false };
}

/// The function being built.
struct Frame {
    func: Func,
    block: Block,
    /// New instructions go before this one, or else at the end of the block.
    before: Option<Inst>,
    /// How many calls lie between the entry point and here.
    level: u8,
    parameters: Vec<Parameter>,
    result_risk: Risk,
    /// The values and places that dominate the current position, oldest first.
    values: Vec<Known>,
    places: Vec<Place>,
    phis: Vec<Phi>,
    /// The blocks that the enclosing statements end in, outermost first.
    exits: Vec<Exit>,
    /// How often the current position may run, and the most that this has been.
    repeats: u32,
    most_repeats: u32,
    /// Whether the invocations may differ in how often they go round an enclosing loop, and whether they must not.
    in_varying_loop: bool,
    in_uniform_loop: bool,
    /// Whether the language lets invocations that come here together run apart, as in the arms of a switch.
    may_be_split: bool,
    /// Whether no path leads to the code at hand, so that it may be undefined.
    is_dead: bool,
    /// Whether the function has a subgroup operation, or calls one that does.
    is_convergent: bool,
    /// In a kernel, the invocation's place in the launch, once the function has worked that out.
    own_index: Option<Value>,
    /// The count of instructions at which the current run of statements ends.
    limit: usize,
}

impl Frame {
    fn new(func: Func, block: Block) -> Frame {
        Frame {
            func,
            block,
            before: None,
            level: 0,
            parameters: Vec::new(),
            result_risk: Risk::Undefined,
            values: Vec::with_capacity(48),
            places: Vec::new(),
            phis: Vec::new(),
            exits: Vec::new(),
            repeats: 1,
            most_repeats: 1,
            in_varying_loop: false,
            in_uniform_loop: false,
            may_be_split: false,
            is_dead: false,
            is_convergent: false,
            own_index: None,
            limit: 0,
        }
    }

    /// Starts a function whose signature is filled in when its body is done.
    fn open(module: &mut Module, name: Symbol, linkage: Linkage, result: Type, size: usize) -> Frame {
        let func = module.add_func(name, Type::VOID, linkage);
        module[func].result = result;
        module[func].reserve(size + size / 4 + 8);
        Frame::new(func, module[func].append_block())
    }
}

/// What sets the names and bindings of one program apart from those of the others in its module.
pub(crate) struct Label {
    seed: u64,
    program: u32,
    names: u32,
    text: String,
}

impl Label {
    /// A space of this program's own, so that the cases of a batch bind no register twice.
    fn register_space(&self) -> u32 {
        self.program * crate::BATCH as u32 + (self.seed % crate::BATCH) as u32
    }

    pub fn new(seed: u64, program: u32) -> Label {
        Label { seed, program, names: 0, text: String::new() }
    }

    /// `main.7` and `g1.7` in the first program of seed 7, and `main_1.7` in the second.
    fn next_name(&mut self, module: &mut Module, stem: &str) -> Symbol {
        self.text.clear();
        self.text.push_str(stem);
        let mut append = |separator, number: u64| write!(self.text, "{separator}{number}").expect("a string grows");
        if self.names > 0 {
            append("", self.names.into());
        }
        if self.program > 0 {
            append("_", self.program.into());
        }
        append(".", self.seed);
        self.names += 1;
        module.symbols.intern(&self.text)
    }
}

pub(crate) struct Builder<'a, 'bytes> {
    module: &'a mut Module,
    choose: &'a mut Choices<'bytes>,
    recipe: Recipe,
    label: Label,
    palette: Palette,
    expressions: Deck<Expression>,
    statements: Deck<Statement>,
    interface: Interface,
    launch: Launch,
    bindings: Bindings,
    images: Images,
    varyings: Varyings,
    debug_scope: Option<DebugScope>,
    /// Present if the module came from elsewhere.
    host: Option<Host>,
    /// The objects that every function may use.
    globals: Vec<Place>,
    helpers: Vec<Helper>,
    frame: Frame,
    demand: Demand,
    /// How many operations are waiting for the value being made.
    nesting: u8,
    /// The greatest risk taken for the value being made.
    risk: Risk,
    /// The instructions so far, and an allowance for those that will observe the objects.
    emitted: usize,
    recent_constants: RecentConstants,
    last_constant: u128,
    last_place: usize,
}

impl<'a, 'bytes> Builder<'a, 'bytes> {
    fn new(
        module: &'a mut Module,
        choose: &'a mut Choices<'bytes>,
        recipe: Recipe,
        label: Label,
        frame: Frame,
    ) -> Self {
        Builder {
            palette: Palette::draw(&mut module.types, choose, &recipe),
            expressions: recipe.deck(choose, EXPRESSIONS),
            statements: recipe.deck(choose, STATEMENTS),
            interface: Interface::draw(choose, module.global_bound()),
            launch: Launch::draw(choose, &recipe),
            bindings: Bindings::default(),
            images: Images::default(),
            varyings: Varyings::default(),
            debug_scope: None,
            host: None,
            globals: Vec::new(),
            helpers: Vec::new(),
            demand: Demand::PLAIN,
            nesting: 0,
            risk: Risk::None,
            emitted: 0,
            recent_constants: [None; _],
            last_constant: 1,
            last_place: 0,

            module,
            choose,
            recipe,
            label,
            frame,
        }
    }

    /// Adds an entry point and all that it uses, about `size` instructions together.
    pub fn add_program(module: &mut Module, choose: &mut Choices, recipe: Recipe, mut label: Label, size: usize) {
        let name = label.next_name(module, "main");
        let linkage = if recipe.spirv { Linkage::Internal } else { Linkage::External };
        let frame = Frame::open(module, name, linkage, Type::VOID, size);
        let mut builder = Builder::new(module, choose, recipe, label, frame);
        if !recipe.spirv && recipe.triple.is_none() && builder.choose.flip() {
            builder.function_mut().result = builder.number_type();
        }
        builder.declare_objects(size);
        // The rest is for the outputs of values that stay unused.
        builder.entry_body((size - size / 16).saturating_sub(12));
        builder.finish_interface();
    }

    #[inline]
    fn has(&self, feature: Features) -> bool {
        self.recipe.features.contains(feature)
    }

    /// True with these `odds`, if the case has `feature`.
    #[inline]
    fn sometimes(&mut self, feature: Features, odds: Odds) -> bool {
        self.has(feature) && self.choose.chance(odds)
    }

    /// Whether to leave out a guard against undefined behaviour.
    fn is_edge_case(&mut self) -> bool {
        self.demand.phase == Phase::Runtime && self.sometimes(Features::EDGE_CASES, odds::MISSING_GUARD)
    }

    /// Takes a risk, if the demand tolerates it.
    #[inline]
    fn accept_risk(&mut self, risk: Risk) -> bool {
        let tolerated = risk <= self.demand.tolerated;
        if tolerated {
            self.risk = self.risk.max(risk);
        }
        tolerated
    }

    #[inline]
    fn demanding<T>(&mut self, demand: Demand, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.demand, demand);
        let built = build(self);
        self.demand = outer;
        built
    }

    #[inline]
    fn tolerating<T>(&mut self, tolerated: Risk, build: impl FnOnce(&mut Self) -> T) -> T {
        self.demanding(Demand { tolerated, ..self.demand }, build)
    }

    #[inline]
    fn types(&self) -> &Types {
        &self.module.types
    }

    #[inline]
    fn function_mut(&mut self) -> &mut Function {
        &mut self.module[self.frame.func]
    }

    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.module.type_of(&self.module[self.frame.func], value)
    }

    /// Makes new instructions go before `inst`, or before the merge instruction that it must follow.
    fn stand_before(&mut self, inst: Inst) {
        let function = &self.module[self.frame.func];
        let merge = function.previous(inst).filter(|&it| matches!(function[it].op, Op::SelectionMerge | Op::LoopMerge));
        self.frame.block = function.block_of(inst).unwrap_or(self.frame.block);
        self.frame.before = merge.or(Some(inst));
    }

    fn insert(&mut self, data: InstData, operands: &[Value]) -> Value {
        if self.demand.phase == Phase::Specialised {
            return self.constant_expression(data, operands);
        }
        self.insert_at(self.frame.block, self.frame.before, data, operands).into()
    }

    #[inline(always)]
    fn insert_at(&mut self, block: Block, before: Option<Inst>, data: InstData, operands: &[Value]) -> Inst {
        self.emitted += 1;
        let function = self.function_mut();
        let inst = function.new_inst(data, operands);
        function.place(inst, block, before);
        inst
    }

    fn constant_expression(&mut self, data: InstData, operands: &[Value]) -> Value {
        let kind = ConstKind::Expr { op: data.op, flags: data.flags, element: data.element };
        self.module.consts.intern(data.ty, kind, operands).into()
    }

    #[inline]
    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.insert(InstData::new(op, ty), operands)
    }
}
