//! Lowering: the meaning of every instruction, as the steps of a [`Program`].

mod adversary;
mod annotation;
mod arithmetic;
mod atomic;
mod attribute;
mod bits;
mod bundle;
mod call;
mod cast;
mod claims;
mod code;
mod composite;
mod conduct;
mod constant;
mod control;
mod convert;
mod descriptor;
mod dxil;
mod external;
mod float;
mod float_mode;
mod global;
mod helper;
mod instruction;
mod integer_intrinsic;
mod intrinsic;
mod launch;
mod memory;
mod opaque;
mod persistent;
mod pointer;
mod port;
mod relaxed;
mod segment;
mod shader_math;
pub(crate) mod spirv;
mod start;
mod subgroup;
mod synchronisation;
mod target;
mod texture;

use passproof_ir::{Const, EntryPoint, Func, Function, Global, Module, Rules, Type, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use thiserror::Error;

pub(crate) use self::annotation::parameter_promise;
use self::call::Calls;
use self::code::{Code, Facts};
pub(crate) use self::constant::shape;
use self::control::Body;
pub use self::descriptor::UNIFORM_INDEX;
pub(crate) use self::dxil::implicit_binding;
pub(crate) use self::port::{BUFFER_ALIGN, UNBOUND, check_room};
pub(crate) use self::spirv::{resource_key, spec_id, workgroup_size_constant};
pub(crate) use self::target::is_built_in;
use crate::interface::{Interface, Key, PortId};
use crate::link::{self, Change};
use crate::program::{Latitude, Program, Scalar, Span};
use crate::{Entry, Pair};

/// Why there are no programs to run.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Unsupported {
    #[error("{0}")]
    Unread(String),
    #[error("{0} is not modelled")]
    Operation(String),
    #[error("{0} is too large to run")]
    Limit(&'static str),
    #[error("the module or its target allows no such launch, or it has more than 4,096 workgroups")]
    Launch,
    /// In a way that may be what the pass is for.
    #[error("the interface changed: {0}")]
    Interface(String),
    /// In a way that the outside notices. This alone is a difference.
    #[error("{0}")]
    Changed(Box<Change>),
}

impl Unsupported {
    /// The kind of reason, for tallies.
    pub fn cause(&self) -> &'static str {
        match self {
            Unsupported::Unread(_) => "syntax outside the subset",
            Unsupported::Operation(_) => "operation not modelled",
            Unsupported::Limit(_) => "too large",
            Unsupported::Launch => "launch not allowed",
            Unsupported::Interface(_) | Unsupported::Changed(_) => "interface changed",
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Unsupported>;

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

/// Which side a module is. Where a language leaves a point open, BEFORE gets the reading that allows the most and AFTER the
/// one that does the least, so that neither reading is a finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Before,
    After,
    /// AFTER, taking these freedoms of its float operations: it fuses, regroups, narrows and flushes.
    FloatAdversary(Latitude),
    /// AFTER, taking each index of a descriptor that is not marked as varying from the first invocation.
    IndexAdversary,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LowerOptions {
    pub floats: Floats,
    /// Calls of `precise` markers are the only events. Otherwise they do nothing.
    pub observe_markers: bool,
    /// Makes [`Step::Use`](crate::program::Step::Use), for a domain that tells the uses of an `undef` apart.
    pub mark_uses: bool,
    /// The bytes that every buffer of open size must be able to hold, if that is more than usual.
    pub buffer_room: u64,
    pub launch: crate::program::LaunchChoice,
    /// The adversary that AFTER is lowered as, if any.
    pub adversary: Option<Role>,
    /// Runs HLSL as devices do, where its compilers promise more than the language asks: it computes with NaNs and
    /// infinities, flushes denormal singles, and a subscript out of bounds reads zero and writes nothing.
    /// In SPIR-V, a function gives its exact value also where its error has no bound.
    pub as_device: bool,
    /// Reads the members of DXIL's constant buffers from those buffers. Otherwise each is a global of its own, as clang has it.
    pub whole_constant_buffers: bool,
    /// A local variable keeps state between calls even if the module only reads it, or only writes it.
    pub locals_persist: bool,
    /// The sides are in different formats. [`Lowerer::pair`] sets this.
    pub is_translation: bool,
    /// AFTER leaves every sine and cosine to the device, as BEFORE does. [`Lowerer::pair`] sets this.
    pub keeps_sines: bool,
}

/// Lowers valid modules, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Lowerer {
    /// AFTER's, until it is linked.
    interface: Interface,
    ports: FxHashMap<Key, PortId>,
    /// The number of each of the interface's names.
    names: FxHashMap<Box<str>, u32>,
    facts: Facts,
    tables: Tables,
}

impl Lowerer {
    /// Lowers one entry into `pair.before`, ready to run.
    pub fn single(&mut self, module: &Module, entry: Entry, options: &LowerOptions, pair: &mut Pair) -> Result<()> {
        self.lower((module, entry), Role::Before, options, &mut pair.before, &mut pair.interface)?;
        link::complete(&mut pair.interface, &mut [&mut pair.before])
    }

    /// Lowers each side alone, and links the two.
    pub fn pair(
        &mut self,
        before: (&Module, Entry),
        after: (&Module, Entry),
        options: &LowerOptions,
        pair: &mut Pair,
    ) -> Result<()> {
        // One pass replaces those globals by accesses to their buffers.
        let is_replaced = dxil::lists_constant_buffers(before.0) != dxil::lists_constant_buffers(after.0);
        let options =
            &LowerOptions { whole_constant_buffers: options.whole_constant_buffers || is_replaced, ..*options };
        let [was_spirv, is_spirv] = [before, after].map(|side| side.0.dialect == passproof_ir::Dialect::Spirv);
        let keeps_sines = was_spirv && is_spirv && shader_math::sines(after.0) >= shader_math::sines(before.0);
        let options = &LowerOptions { is_translation: was_spirv != is_spirv, keeps_sines, ..*options };
        self.lower(before, Role::Before, options, &mut pair.before, &mut pair.interface)?;
        let exclusive = pair.interface.ports.iter().filter(|port| port.unshared);
        self.tables.unaliased = exclusive.fold(0, |params, port| match port.key {
            Key::Pointee { param: param @ ..64, leaf: 0 } => params | 1 << param,
            _ => params,
        });
        let mut theirs = std::mem::take(&mut self.interface);
        let role = options.adversary.unwrap_or(Role::After);
        let linked = self
            .lower(after, role, options, &mut pair.after, &mut theirs)
            .and_then(|()| link::link(pair, &theirs, [before, after]));
        self.interface = theirs;
        pair.drops_a_channel = persistent::drops_a_channel(&self.tables.atomic_locals, after.0);
        linked
    }

    /// Lowers an entry to a program with ports of its own.
    fn lower(
        &mut self,
        (module, entry): (&Module, Entry),
        role: Role,
        options: &LowerOptions,
        program: &mut Program,
        interface: &mut Interface,
    ) -> Result<()> {
        self.begin((module, entry), role, options, program, interface).entry()
    }

    /// The value of a constant integer expression, with each specialisation constant at its default.
    pub(crate) fn fold(&mut self, module: &Module, value: Value) -> Option<u64> {
        let (Pair { mut interface, mut before, .. }, options) = (Pair::default(), LowerOptions::default());
        self.begin((module, Entry::Initializers), Role::Before, &options, &mut before, &mut interface).folded(value)
    }

    fn begin<'a>(
        &'a mut self,
        (module, entry): (&'a Module, Entry),
        role: Role,
        options: &'a LowerOptions,
        program: &'a mut Program,
        interface: &'a mut Interface,
    ) -> Lowering<'a> {
        let mut rules = module.rules();
        // The target of a translation has no load that may race, and its own meaning for a volatile access.
        rules.strict_volatile &= !options.is_translation;
        rules.racing_load_is_undefined |= options.is_translation;
        program.reset(rules);
        interface.clear();
        self.ports.clear();
        self.names.clear();
        self.tables.clear();
        if role == Role::Before {
            self.tables.atomic_locals.clear();
        }
        Lowering {
            module,
            rules,
            options,
            role,
            entry,
            shader: if let Entry::Shader(point) = entry { module.shader.entry_points.get(point) } else { None },
            function: None,
            interface,
            ports: &mut self.ports,
            names: &mut self.names,
            code: Code::new(
                program,
                &mut self.facts,
                if let Role::FloatAdversary(freedoms) = role { freedoms } else { Latitude::empty() },
            ),
            tables: &mut self.tables,
            depth: 0,
        }
    }
}

/// What has been lowered so far, in one program. Each part belongs to the file that defines its type.
#[derive(Default)]
struct Tables {
    body: Body,
    calls: Calls,
    constants: constant::Constants,
    inference: conduct::Inference,
    aliasing: annotation::Aliasing,
    ids: launch::Ids,
    spirv: spirv::Seen,
    dxil: dxil::Seen,
    packets: target::Packets,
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
    /// What the module does with each variable. Worked out when a local one is first used.
    global_uses: Option<FxHashMap<Global, persistent::Uses>>,
    /// Filled for BEFORE, and kept for AFTER.
    atomic_locals: persistent::AtomicLocals,
    /// The one object behind all arrays of workgroup memory whose size the launch gives, or all blocks of it.
    dynamic_shared: Option<u32>,
    /// The parameters of the entry that are `noalias` in BEFORE too. The choice of inputs keeps that promise for both sides.
    unaliased: u64,
    /// Whether the entry tells its callers that it is `convergent`.
    says_convergent: bool,
}

impl Tables {
    fn clear(&mut self) {
        self.calls.clear();
        self.constants.clear();
        self.inference.clear();
        self.aliasing.clear();
        self.globals.clear();
        self.initializers.clear();
        self.functions.clear();
        self.objects.clear();
        self.expressions.clear();
        (
            self.ids,
            self.spirv,
            self.dxil,
            self.packets,
            self.mergeable,
            self.global_uses,
            self.dynamic_shared,
            self.says_convergent,
        ) = Default::default();
    }
}

/// The lowering of one side. Each file of this folder adds the methods for one family of instructions.
struct Lowering<'a> {
    module: &'a Module,
    rules: Rules,
    options: &'a LowerOptions,
    role: Role,
    entry: Entry,
    shader: Option<&'a EntryPoint>,
    /// The function whose body is being lowered.
    function: Option<&'a Function>,
    interface: &'a mut Interface,
    ports: &'a mut FxHashMap<Key, PortId>,
    names: &'a mut FxHashMap<Box<str>, u32>,
    code: Code<'a>,
    tables: &'a mut Tables,
    /// How many constant expressions enclose the one being lowered.
    depth: u32,
}

impl Lowering<'_> {
    fn type_of(&self, value: Value) -> Type {
        self.function.map_or_else(|| self.module.constant_type(value), |function| self.module.type_of(function, value))
    }

    fn is_llvm(&self) -> bool {
        self.module.dialect != passproof_ir::Dialect::Spirv
    }
}
