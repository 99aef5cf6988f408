//! Which writes a read can see.
//!
//! Every address is a span of some *base*, found by looking through GEPs and casts. Two different bases are different
//! memory, with three exceptions. A pointer that is one of several (a phi, a select, one that was loaded) can be any base
//! of its *class*, which is everything that it may have been mixed up with. The pointers that an outside caller passes
//! may overlap each other and the visible globals. And a parameter is its arguments, which the slice deals with at each
//! call.

use passproof_ir::analysis::{Cfg, Loops};
use passproof_ir::{
    Access, Attribute, ConstKind, Func, Function, Global, Inst, InstData, Module, Op, Place, SecondaryMap, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Markers;
use super::effects::{Effects, callee_body, derives_from_handle, is_address, is_handle};
use super::slice::{Numbering, Reach};
use super::span::Span;
use crate::support::{Mentions, bodies, derives_pointer};

/// A position in [`Memory::bases`].
pub type Base = usize;

/// The base of every pointer or handle of unknown origin. Its class holds all that one could lead to.
const ESCAPED: Base = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Alloca(Func),
    Param(Func, u32),
    /// It is shared if an outside caller can pass a pointer into it, and something can write to it.
    Global {
        is_shared: bool,
    },
    Resource,
    Mixed,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Base,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Write {
    pub func: Func,
    pub inst: Inst,
    pub span: Span,
    /// For a call to a known body, the parameter that it writes through.
    pub through: Option<Base>,
}

pub struct BaseData {
    pub kind: Kind,
    pub writes: Vec<Write>,
    /// Another base of its class, or itself if it stands for the class.
    parent: Base,
}

pub struct Memory {
    pub bases: Vec<BaseData>,
    pub effects: Effects,
    /// By [`Numbering`]: when an instruction runs, relative to the others of its function. All of a loop is one time.
    pub times: Vec<u32>,
    /// By [`Numbering`], as positions in `addresses`.
    slots: Vec<Option<u32>>,
    addresses: Vec<Address>,
    globals: SecondaryMap<Global, Option<Base>>,
    resources: FxHashMap<SmallVec<[Value; 6]>, Base>,
}

impl Memory {
    pub fn new(module: &Module, numbering: &Numbering, markers: &Markers, reach: Reach) -> Memory {
        let mut memory = Memory {
            bases: Vec::with_capacity(32),
            effects: Effects::new(module),
            times: vec![0; numbering.len()],
            slots: vec![None; numbering.len()],
            addresses: Vec::with_capacity(64),
            globals: SecondaryMap::new(),
            resources: FxHashMap::default(),
        };
        memory.add_base(Kind::Mixed);
        for global in module.globals() {
            let base = memory
                .add_base(Kind::Global { is_shared: !module[global].linkage.is_local() && !module[global].constant });
            memory.globals[global] = Some(base);
            if !module[global].linkage.is_local() {
                memory.unite(base, ESCAPED);
            }
        }
        bodies(module).for_each(|func| memory.add_params(module, numbering, func));
        let mentions = Mentions::default();
        let mut survey = Survey { memory, module, numbering, markers, reach, mentions, calls: FxHashMap::default() };
        survey.mentions.visit_outside_bodies(module, |address| survey.memory.expose(address));
        bodies(module).for_each(|func| survey.function(func));
        survey.add_writing_calls();
        survey.memory
    }

    fn add_base(&mut self, kind: Kind) -> Base {
        self.bases.push(BaseData { kind, writes: Vec::new(), parent: self.bases.len() });
        self.bases.len() - 1
    }

    fn add_params(&mut self, module: &Module, numbering: &Numbering, func: Func) {
        for (index, param) in (0..).zip(&module[func].params).filter(|(_, param)| is_address(module, param.ty)) {
            if is_handle(module, param.ty) {
                self.set(numbering.param(func, index), Address { base: ESCAPED, span: Span::ANYWHERE });
                continue;
            }
            let base = self.add_base(Kind::Param(func, index));
            self.set(numbering.param(func, index), Address { base, span: Span::START });
            if !module[func].linkage.is_local() {
                self.unite(base, ESCAPED);
            }
        }
    }

    fn set(&mut self, number: usize, address: Address) {
        self.slots[number] = Some(self.addresses.len() as u32);
        self.addresses.push(address);
    }

    /// The base that stands for the class of `base`.
    pub fn class(&mut self, mut base: Base) -> Base {
        while self.bases[base].parent != base {
            self.bases[base].parent = self.bases[self.bases[base].parent].parent;
            base = self.bases[base].parent;
        }
        base
    }

    fn unite(&mut self, a: Base, b: Base) {
        let (a, b) = (self.class(a), self.class(b));
        self.bases[a.max(b)].parent = a.min(b);
    }

    fn expose(&mut self, address: Value) {
        if let Value::Global(global) = address
            && let Some(base) = self.globals[global]
        {
            self.unite(base, ESCAPED);
        }
    }

    /// Where `value` leads; nowhere if it is null, or is defined in unreachable code.
    pub fn address(&self, module: &Module, numbering: &Numbering, func: Func, value: Value) -> Option<Address> {
        let constant = match value {
            Value::Global(global) => return Some(Address { base: self.globals[global]?, span: Span::START }),
            Value::Const(constant) => constant,
            _ => return self.slots[numbering.of(func, value)?].map(|slot| self.addresses[slot as usize]),
        };
        let (data, operands) = (&module.consts[constant], module.consts.operands(constant));
        if let ConstKind::Expr { op, flags, element } = data.kind {
            let data = InstData { flags, element, ..InstData::new(op, data.ty) };
            if derives_pointer(module, &data) {
                return self.derived(module, numbering, func, &data, operands);
            }
        }
        (!operands.is_empty()).then_some(Address { base: ESCAPED, span: Span::ANYWHERE })
    }

    fn derived(
        &self,
        module: &Module,
        numbering: &Numbering,
        func: Func,
        data: &InstData,
        operands: &[Value],
    ) -> Option<Address> {
        let Address { base, span } = self.address(module, numbering, func, operands[0])?;
        let span = if data.op == Op::Gep { span.after(module, &module[func], data, &operands[1..]) } else { span };
        Some(Address { base, span })
    }
}

/// The parameters through which an outside caller can pass memory that has other names too.
pub fn shared_params(module: &Module, func: Func) -> impl Iterator<Item = u32> {
    let function = &module[func];
    let count = if function.linkage.is_local() { 0 } else { function.params.len() as u32 };
    (0..count).filter(move |&index| {
        let is_exclusive = |found: (Attribute, _)| matches!(found.0, Attribute::NoAlias | Attribute::ByVal(_));
        !module.notes.attributes(function.notes, Place::Param(index)).any(is_exclusive)
    })
}

/// Fills a [`Memory`] from the bodies.
struct Survey<'a> {
    memory: Memory,
    module: &'a Module,
    numbering: &'a Numbering,
    markers: &'a Markers,
    reach: Reach,
    mentions: Mentions,
    /// By parameter: the calls that write to a base if the callee writes through that parameter.
    calls: FxHashMap<Base, Vec<(Base, Write)>>,
}

impl Survey<'_> {
    fn address(&self, func: Func, value: Value) -> Option<Address> {
        self.memory.address(self.module, self.numbering, func, value)
    }

    fn function(&mut self, func: Func) {
        let function = &self.module[func];
        let loops = (function.order.len() > 1).then(|| Loops::new(&Cfg::new(function)));
        let order = loops.as_ref().map_or(&function.order, |loops| &loops.order);
        let (mut time, mut loop_end, mut mixed) = (0, 0, Vec::new());
        for (position, &block) in order.iter().enumerate() {
            if let Some(loops) = &loops {
                let innermost_end = loops.innermost(block).map_or(0, |index| loops.all[index].end);
                loop_end = if loops.irreducible { order.len() } else { loop_end.max(innermost_end) };
            }
            for inst in function.insts(block).filter(|&inst| function[inst].op != Op::Debug) {
                time += u32::from(position >= loop_end);
                self.memory.times[self.numbering.inst(func, inst)] = time + u32::from(position < loop_end);
                if let Some(address) = self.define(func, function, inst) {
                    self.memory.set(self.numbering.inst(func, inst), address);
                    mixed.extend(matches!(function[inst].op, Op::Phi | Op::Select).then_some((inst, address.base)));
                }
                self.record_uses(func, function, inst);
            }
            time += u32::from(position + 1 == loop_end);
        }
        for (inst, base) in mixed {
            for &source in function.operands(inst) {
                if let Some(source) = self.address(func, source) {
                    self.memory.unite(base, source.base);
                }
            }
        }
    }

    /// The address that `inst` gives, if it gives one.
    fn define(&mut self, func: Func, function: &Function, inst: Inst) -> Option<Address> {
        let (module, data, operands) = (self.module, &function[inst], function.operands(inst));
        if !is_address(module, data.ty) {
            return None;
        }
        let base = match data.op {
            _ if derives_pointer(module, data) => {
                return self.memory.derived(module, self.numbering, func, data, operands);
            }
            Op::Alloca => return Some(Address { base: self.memory.add_base(Kind::Alloca(func)), span: Span::START }),
            Op::Phi | Op::Select => self.memory.add_base(Kind::Mixed),
            Op::Call if derives_from_handle(module, function, inst) => {
                let handle = operands.iter().find(|&&operand| is_handle(module, module.type_of(function, operand)))?;
                self.address(func, *handle).map_or(ESCAPED, |address| address.base)
            }
            _ if is_handle(module, data.ty) => self.resource(&binding(module, function, inst)),
            _ => ESCAPED,
        };
        Some(Address { base, span: Span::ANYWHERE })
    }

    /// A handle with no binding can be any resource.
    fn resource(&mut self, binding: &[Value]) -> Base {
        if binding.is_empty() {
            return ESCAPED;
        }
        if let Some(&base) = self.memory.resources.get(binding) {
            return base;
        }
        let base = self.memory.add_base(Kind::Resource);
        self.memory.unite(base, ESCAPED);
        self.memory.resources.insert(binding.into(), base);
        base
    }

    fn record_uses(&mut self, func: Func, function: &Function, inst: Inst) {
        let (module, data, operands) = (self.module, &function[inst], function.operands(inst));
        let kept_from = match data.op {
            Op::Store | Op::Atomic(_) | Op::CompareExchange => 1,
            Op::Load | Op::Gep | Op::Phi | Op::Select | Op::ICmp(_) | Op::Intrinsic(_) | Op::Call => operands.len(),
            _ => usize::from(derives_pointer(module, data)),
        };
        for (position, &operand) in operands.iter().enumerate() {
            let is_pointer = module.types.space(module.type_of(function, operand)).is_some();
            let address = if is_pointer { self.address(func, operand) } else { None };
            if operand.constant().is_some() && address.is_none_or(|address| address.base == ESCAPED) {
                self.mentions.visit(module, operand, |address| self.memory.expose(address));
            } else if let Some(address) = address.filter(|_| position >= kept_from) {
                self.memory.unite(address.base, ESCAPED);
            }
        }
        if data.has_effects() && self.markers.marked(function, inst).is_none() {
            self.record_writes(func, function, inst);
        }
    }

    fn record_writes(&mut self, func: Func, function: &Function, inst: Inst) {
        let mut writes: SmallVec<[(Base, Write); 2]> = SmallVec::new();
        let callee = callee_body(self.module, function, inst);
        if callee.is_none() || self.reach == Reach::Wide {
            self.memory.effects.visit(self.module, function, inst, |effect| {
                let is_write = effect.access.contains(Access::WRITE)
                    || (self.reach == Reach::Wide && function[inst].op == Op::Call);
                let address = self.address(func, effect.operand).filter(|_| is_write);
                writes.extend(
                    address
                        .map(|at| (at.base, Write { func, inst, span: at.span.with_len(effect.len), through: None })),
                );
            });
        }
        writes.into_iter().for_each(|(base, write)| self.memory.bases[base].writes.push(write));
        let Some(callee) = callee else { return };
        for (index, &argument) in (0..self.module[callee].params.len() as u32).zip(&function.operands(inst)[1..]) {
            if let (Some(param), Some(argument)) =
                (self.address(callee, Value::Param(index)), self.address(func, argument))
            {
                self.memory.unite(param.base, argument.base);
                let write = Write { func, inst, span: Span::ANYWHERE, through: Some(param.base) };
                self.calls.entry(param.base).or_default().push((argument.base, write));
            }
        }
    }

    /// A call writes to an argument if the callee writes through the parameter, itself or by a further call.
    fn add_writing_calls(&mut self) {
        let bases = &mut self.memory.bases;
        let mut written: Vec<Base> =
            self.calls.keys().copied().filter(|&param| !bases[param].writes.is_empty()).collect();
        while let Some(param) = written.pop() {
            for (base, write) in self.calls.remove(&param).unwrap_or_default() {
                bases[base].writes.push(write);
                written.push(base);
            }
        }
    }
}

/// What tells the resource of a new handle from others: the global that it was loaded from, or else the arguments that
/// create it but for the last two, which choose within an array of resources. Empty if nothing does.
fn binding(module: &Module, function: &Function, mut inst: Inst) -> SmallVec<[Value; 6]> {
    let arguments = |call: Inst| module.arguments(&function[call], function.operands(call));
    if let (Op::Call, Some(Value::Inst(source))) = (function[inst].op, arguments(inst).last()) {
        inst = if function[*source].op == Op::Load { *source } else { inst };
    }
    let operands = function.operands(inst);
    let key = match (function[inst].op, operands) {
        (Op::Call, _) if callee_body(module, function, inst).is_none() => {
            &operands[..arguments(inst).len().saturating_sub(1)]
        }
        // A global that is defined here is a variable, and holds whichever handle it was given.
        (Op::Load, &[Value::Global(global)]) if module[global].init.is_some() => &[],
        (Op::Load, _) => operands,
        _ => &[],
    };
    key.iter().copied().take_while(|operand| !matches!(operand, Value::Inst(_) | Value::Param(_))).collect()
}
