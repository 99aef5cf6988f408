//! Lowering: the meaning of every instruction, as the steps of a [`Program`].

mod arithmetic;
mod atomic;
mod attribute;
mod call;
mod cast;
mod code;
mod composite;
mod constant;
mod control;
mod dxil;
mod float;
mod foreign;
mod global;
mod instruction;
mod integer_intrinsic;
mod intrinsic;
mod memory;
mod opaque;
mod pointer;
mod port;
mod resource;
mod shader_math;
mod start;

use passproof_ir::{Const, Dialect, EntryPoint, Func, Function, Global, Module, Rules, Type, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use thiserror::Error;

use self::call::Calls;
use self::code::{Code, Facts};
use self::control::Body;
use crate::Entry;
use crate::interface::{Interface, Key, PortId};
use crate::program::{Program, Scalar, Slot, Span};

/// Why a function has no program, and so can only be `unknown`.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Unsupported {
    #[error("{0}")]
    Unread(String),
    #[error("{0} is not modelled")]
    Operation(String),
    #[error("{0} is too large to run")]
    Limit(&'static str),
    #[error("the interface changed: {0}")]
    Interface(String),
}

impl Unsupported {
    /// The kind of reason, for tallies.
    pub fn cause(&self) -> &'static str {
        match self {
            Unsupported::Unread(_) => "syntax outside the subset",
            Unsupported::Operation(_) => "operation not modelled",
            Unsupported::Limit(_) => "too large",
            Unsupported::Interface(_) => "interface changed",
        }
    }
}

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported::Operation(what.into()))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Floats {
    /// What the language permits.
    #[default]
    Target,
    /// Bit for bit.
    Strict,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub floats: Floats,
    /// Calls of `precise` markers are the only events. Otherwise they do nothing.
    pub observe_markers: bool,
    /// Makes [`Step::Use`](crate::program::Step::Use), for a domain that tells the uses of an `undef` apart.
    pub mark_uses: bool,
    /// The bytes that every buffer of open size must be able to hold, if that is more than usual.
    pub buffer_room: u64,
}

/// One entry before and after a transformation.
#[derive(Clone, Debug)]
pub struct Pair {
    pub interface: Interface,
    pub before: Program,
    pub after: Program,
}

impl Default for Pair {
    fn default() -> Pair {
        let empty = Program::new(Dialect::Llvm.rules());
        Pair { interface: Interface::default(), before: empty.clone(), after: empty }
    }
}

/// Lowers valid modules, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Lowerer {
    ports: FxHashMap<Key, PortId>,
    /// The number of each of the interface's operations.
    operations: FxHashMap<Box<str>, u32>,
    facts: Facts,
    tables: Tables,
}

impl Lowerer {
    /// Lowers one entry into `pair.before`.
    pub fn single(&mut self, module: &Module, entry: Entry, options: &Options, pair: &mut Pair) -> Result<()> {
        self.sides(&[(module, entry)], options, pair)
    }

    pub fn pair(
        &mut self,
        before: (&Module, Entry),
        after: (&Module, Entry),
        options: &Options,
        pair: &mut Pair,
    ) -> Result<()> {
        self.sides(&[before, after], options, pair)
    }

    fn sides(&mut self, sides: &[(&Module, Entry)], options: &Options, pair: &mut Pair) -> Result<()> {
        let Pair { interface, before, after } = pair;
        interface.clear();
        self.ports.clear();
        self.operations.clear();
        for (index, (&(module, entry), program)) in sides.iter().zip([&mut *before, &mut *after]).enumerate() {
            let rules = module.dialect.rules();
            program.reset(rules);
            self.tables.clear();
            let mut lowering = Lowering {
                module,
                rules,
                options,
                before: (index > 0).then_some(sides[0].0),
                sides,
                shader: if let Entry::Shader(point) = entry { module.shader.entry_points.get(point) } else { None },
                function: None,
                interface,
                ports: &mut self.ports,
                operations: &mut self.operations,
                code: Code::new(program, &mut self.facts),
                tables: &mut self.tables,
                depth: 0,
            };
            lowering.entry(entry)?;
        }
        port::finish(interface, &mut [before, after][..sides.len()])
    }
}

/// What has been lowered so far, in one program.
#[derive(Default)]
struct Tables {
    body: Body,
    calls: Calls,
    constants: constant::Constants,
    globals: FxHashMap<Global, Scalar>,
    /// Globals whose initializers need steps, each with its address.
    initializers: Vec<(Global, Scalar)>,
    functions: FxHashMap<Func, Scalar>,
    /// The object of each port.
    objects: FxHashMap<PortId, u32>,
    /// The constant expressions computed in the current block.
    expressions: FxHashMap<Const, Span>,
    /// Worked out when pointers are first compared.
    mergeable: Option<Vec<Vec<Global>>>,
    /// The local and group ids and the group count, by axis.
    ids: [[Option<Slot>; 3]; 3],
    dxil: dxil::Seen,
}

impl Tables {
    fn clear(&mut self) {
        self.calls.clear();
        self.constants.clear();
        self.globals.clear();
        self.initializers.clear();
        self.functions.clear();
        self.objects.clear();
        self.expressions.clear();
        self.mergeable = None;
        self.ids = Default::default();
        self.dxil = Default::default();
    }
}

/// The lowering of one side. Each file of this folder adds the methods for one family of instructions.
struct Lowering<'a> {
    module: &'a Module,
    rules: Rules,
    options: &'a Options,
    /// When lowering AFTER, the module whose program has already shaped the interface.
    before: Option<&'a Module>,
    sides: &'a [(&'a Module, Entry)],
    shader: Option<&'a EntryPoint>,
    /// The function whose body is being lowered.
    function: Option<&'a Function>,
    interface: &'a mut Interface,
    ports: &'a mut FxHashMap<Key, PortId>,
    operations: &'a mut FxHashMap<Box<str>, u32>,
    code: Code<'a>,
    tables: &'a mut Tables,
    /// How many constant expressions enclose the one being lowered.
    depth: u32,
}

impl Lowering<'_> {
    fn type_of(&self, value: Value) -> Type {
        self.function.map_or_else(|| self.module.constant_type(value), |function| self.module.type_of(function, value))
    }
}
