//! The backward slice of the marked values: all that decides what they are, and how often they are computed.
//!
//! It follows operands, memory, calls and control dependence. To keep one call's arguments apart from another's, what a
//! function needs of its parameters is asked only of its *active* calls: those that the slice came in through, or all of
//! them once the function is *open*, because it holds a marker or writes to memory that outlives the call.

use passproof_ir::analysis::{Cfg, ControlDependence};
use passproof_ir::{Access, Block, EntityRef, Func, Inst, Module, Op, SecondaryMap, Value};
use smallvec::SmallVec;

use super::Markers;
use super::effects::{callee_body, is_address};
use super::memory::{Address, Base, Kind, Memory, Write, shared_params};
use crate::support::bodies;

/// After this many comparisons of reads with the writes to one base, all its writes count. That keeps time linear.
const MOST_COMPARISONS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// What the pass makes precise.
    Tight,
    /// What a simpler tool may: it ignores the order of reads and writes, and takes a call to use all its arguments and
    /// to write through each.
    Wide,
}

/// One number for each parameter and instruction of a module.
pub struct Numbering {
    /// Those of a function's first parameter and first instruction.
    firsts: SecondaryMap<Func, (usize, usize)>,
    len: usize,
}

impl Numbering {
    fn new(module: &Module) -> Numbering {
        let mut numbering = Numbering { firsts: SecondaryMap::with_capacity(module.func_bound()), len: 0 };
        for func in bodies(module) {
            numbering.firsts[func] = (numbering.len, numbering.len + module[func].params.len());
            numbering.len = numbering.firsts[func].1 + module[func].inst_bound();
        }
        numbering
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn param(&self, func: Func, index: u32) -> usize {
        self.firsts[func].0 + index as usize
    }

    #[inline]
    pub fn inst(&self, func: Func, inst: Inst) -> usize {
        self.firsts[func].1 + inst.index()
    }

    #[inline]
    pub fn of(&self, func: Func, value: Value) -> Option<usize> {
        match value {
            Value::Inst(inst) => Some(self.inst(func, inst)),
            Value::Param(index) => Some(self.param(func, index)),
            _ => None,
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    struct Seen: u8 {
        const NEEDED = 1;
        /// On a parameter: what it points to on entry is needed.
        const READ = 1 << 1;
        /// On a call.
        const ACTIVE = 1 << 2;
        /// On a block's last instruction: what decides whether the block runs is needed.
        const CONTROLLED = 1 << 3;
    }
}

pub struct Slice {
    pub insts: Vec<(Func, Inst)>,
    pub marker_calls: Vec<(Func, Inst)>,
    numbering: Numbering,
    seen: Vec<Seen>,
}

#[derive(Default)]
struct FuncState {
    calls: SmallVec<[(Func, Inst); 2]>,
    active_calls: SmallVec<[(Func, Inst); 2]>,
    is_open: bool,
    is_result_needed: bool,
    reads_shared_global: bool,
    control: Option<ControlDependence>,
}

#[derive(Clone, Copy, Default)]
struct BaseState {
    reads: usize,
    /// How many writes it had at first.
    writes: usize,
    /// For the base that stands for a class: whether the writes through its mixed pointers were taken, and all others.
    took_mixed: bool,
    took_all: bool,
}

/// The state of reading, which is set up only if the slice comes to a read.
struct Reading {
    memory: Memory,
    states: Vec<BaseState>,
    /// Each base with its class, sorted by class.
    members: Vec<(Base, Base)>,
    /// The shared globals with writes that are not taken yet, and how many were looked at so far.
    shared_globals: Vec<Base>,
    shared_visits: usize,
}

enum Task {
    Value(Func, Value),
    Open(Func),
    Activate(Func, Inst),
    /// A read of what a pointer leads to, by an instruction or else at any time.
    Read(Func, Value, Extent, Option<Inst>),
    /// A read of a shared global, by this instruction or within this call.
    ReadShared(Func, Option<Inst>),
    Write(Write),
}

#[derive(Clone, Copy)]
enum Extent {
    Bytes(Option<u64>),
    /// The part that the pointer was made to select.
    Selected,
}

struct Slicer<'a> {
    module: &'a Module,
    markers: &'a Markers,
    reach: Reach,
    slice: Slice,
    funcs: Vec<FuncState>,
    reading: Option<Reading>,
    tasks: Vec<Task>,
}

impl Slice {
    pub(super) fn of(module: &Module, markers: &Markers, reach: Reach) -> Slice {
        let numbering = Numbering::new(module);
        let seen = vec![Seen::empty(); numbering.len()];
        let slice = Slice { insts: Vec::with_capacity(64), marker_calls: Vec::new(), numbering, seen };
        let funcs = std::iter::repeat_with(FuncState::default).take(module.func_bound()).collect();
        let mut slicer = Slicer { module, markers, reach, slice, funcs, reading: None, tasks: Vec::with_capacity(64) };
        bodies(module).for_each(|func| slicer.find_calls(func));
        while let Some(task) = slicer.tasks.pop() {
            match task {
                Task::Value(func, Value::Inst(inst)) => slicer.follow_inst(func, inst),
                Task::Value(func, param) => slicer.follow_param(func, param),
                Task::Open(func) => slicer.open(func),
                Task::Activate(func, call) => slicer.activate(func, call),
                Task::Read(func, pointer, extent, reader) => slicer.read(func, pointer, extent, reader),
                Task::ReadShared(func, reader) => slicer.read_shared_global(func, reader),
                Task::Write(write) => slicer.follow_write(write),
            }
        }
        slicer.slice
    }

    pub fn contains(&self, func: Func, inst: Inst) -> bool {
        self.seen[self.numbering.inst(func, inst)].contains(Seen::NEEDED)
    }

    /// Sets a mark on an instruction or parameter, and tells whether that is news.
    #[inline]
    fn mark(&mut self, func: Func, value: Value, mark: Seen) -> bool {
        let Some(number) = self.numbering.of(func, value) else { return false };
        let is_new = !self.seen[number].contains(mark);
        self.seen[number] |= mark;
        is_new
    }
}

impl Slicer<'_> {
    fn find_calls(&mut self, func: Func) {
        let (module, function) = (self.module, &self.module[func]);
        for call in function.all_insts().filter(|&inst| function[inst].op == Op::Call) {
            if let Some(value) = self.markers.marked(function, call) {
                self.slice.marker_calls.push((func, call));
                self.need(func, value);
                self.tasks.push(Task::Open(func));
                if module.types.space(module.type_of(function, value)).is_some() {
                    self.tasks.push(Task::Read(func, value, Extent::Selected, None));
                }
            } else if let Some(callee) = callee_body(module, function, call) {
                self.funcs[callee.index()].calls.push((func, call));
            }
        }
    }

    #[inline]
    fn need(&mut self, func: Func, value: Value) {
        if self.slice.mark(func, value, Seen::NEEDED) {
            self.tasks.push(Task::Value(func, value));
        }
    }

    fn follow_inst(&mut self, func: Func, inst: Inst) {
        let (module, function) = (self.module, &self.module[func]);
        self.slice.insts.push((func, inst));
        if let Some(callee) = callee_body(module, function, inst) {
            self.tasks.push(Task::Activate(func, inst));
            self.need_result(callee);
            if self.reach == Reach::Tight {
                return;
            }
        }
        self.need_control(func, function.block_of(inst));
        function.operands(inst).iter().for_each(|&operand| self.need(func, operand));
        if function[inst].op == Op::Phi {
            let choices = function.incoming(inst).filter_map(|(_, from)| function.last(from));
            choices.for_each(|terminator| self.need(func, terminator.into()));
        }
        let leads_to_memory = |&operand: &Value| is_address(module, module.type_of(function, operand));
        let may_read =
            matches!(function[inst].op, Op::Load | Op::Call | Op::Intrinsic(_) | Op::Atomic(_) | Op::CompareExchange);
        if may_read && function.operands(inst)[usize::from(function[inst].op == Op::Call)..].iter().any(leads_to_memory)
        {
            let reads_all = self.reach == Reach::Wide && function[inst].op == Op::Call;
            let reading = Reading::get(&mut self.reading, module, &self.slice.numbering, self.markers, self.reach);
            reading.memory.effects.visit(module, function, inst, |effect| {
                if reads_all || effect.access.contains(Access::READ) {
                    self.tasks.push(Task::Read(func, effect.operand, Extent::Bytes(effect.len), Some(inst)));
                }
            });
        }
    }

    fn need_result(&mut self, func: Func) {
        if !std::mem::replace(&mut self.funcs[func.index()].is_result_needed, true) {
            let function = &self.module[func];
            let returns = function.order.iter().filter_map(|&block| function.last(block));
            returns.filter(|&inst| function[inst].op == Op::Return).for_each(|inst| self.need(func, inst.into()));
        }
    }

    /// Needs the branches that decide whether `block` runs.
    fn need_control(&mut self, func: Func, block: Option<Block>) {
        let function = &self.module[func];
        let Some(block) = block.filter(|&block| Some(block) != function.entry()) else { return };
        if !function.last(block).is_some_and(|last| self.slice.mark(func, last.into(), Seen::CONTROLLED)) {
            return;
        }
        let control = self.funcs[func.index()].control.take();
        let control = control.unwrap_or_else(|| ControlDependence::new(&Cfg::new(function)));
        let branches = control.controllers(block).iter().filter_map(|&controller| function.last(controller));
        branches.for_each(|branch| self.need(func, branch.into()));
        self.funcs[func.index()].control = Some(control);
    }

    fn follow_param(&mut self, func: Func, param: Value) {
        let Value::Param(index) = param else { return };
        for position in 0..self.funcs[func.index()].active_calls.len() {
            let (caller, call) = self.funcs[func.index()].active_calls[position];
            self.pass_back(func, index, caller, call);
        }
    }

    /// Asks of a call's argument what the callee needs of the parameter.
    fn pass_back(&mut self, callee: Func, index: u32, caller: Func, call: Inst) {
        let argument = self.module[caller].operands(call)[index as usize + 1];
        let seen = self.slice.seen[self.slice.numbering.param(callee, index)];
        if seen.contains(Seen::NEEDED) {
            self.need(caller, argument);
        }
        if seen.contains(Seen::READ) {
            self.tasks.push(Task::Read(caller, argument, Extent::Bytes(None), Some(call)));
        }
    }

    fn open(&mut self, func: Func) {
        let state = &mut self.funcs[func.index()];
        if !std::mem::replace(&mut state.is_open, true) {
            self.tasks.extend(
                state.calls.iter().flat_map(|&(caller, call)| [Task::Open(caller), Task::Activate(caller, call)]),
            );
        }
    }

    fn activate(&mut self, caller: Func, call: Inst) {
        let function = &self.module[caller];
        let Some(callee) = callee_body(self.module, function, call) else { return };
        if self.slice.mark(caller, call.into(), Seen::ACTIVE) {
            self.funcs[callee.index()].active_calls.push((caller, call));
            self.need_control(caller, function.block_of(call));
            if self.funcs[callee.index()].reads_shared_global {
                self.tasks.push(Task::ReadShared(caller, Some(call)));
            }
            (0..self.module[callee].params.len() as u32).for_each(|index| self.pass_back(callee, index, caller, call));
        }
    }

    fn follow_write(&mut self, write: Write) {
        let (Some(param), Some(reading)) = (write.through, &mut self.reading) else {
            return self.need(write.func, write.inst.into());
        };
        self.tasks.push(Task::Activate(write.func, write.inst));
        reading.take_writes(param, &mut self.tasks, |_, _| true);
    }

    fn read(&mut self, func: Func, pointer: Value, extent: Extent, reader: Option<Inst>) {
        let (module, numbering, tasks) = (self.module, &self.slice.numbering, &mut self.tasks);
        let reading = Reading::get(&mut self.reading, module, numbering, self.markers, self.reach);
        let Some(Address { base, span }) = reading.memory.address(module, numbering, func, pointer) else { return };
        let span = if let Extent::Bytes(len) = extent { span.with_len(len) } else { span };
        let kind = reading.memory.bases[base].kind;
        reading.take_class(base, tasks);

        // Other memory can be written after the read, and be read in the next call.
        let is_ordered = match kind {
            Kind::Alloca(_) | Kind::Param(..) => true,
            Kind::Resource => self.funcs[func.index()].calls.is_empty(),
            Kind::Global { .. } | Kind::Mixed => false,
        };
        let can_precede = precedes(numbering, self.reach, func, reader.filter(|_| is_ordered));
        reading.take_writes(base, tasks, |times, write| can_precede(times, write) && write.span.overlaps(span));
        match kind {
            Kind::Global { is_shared: true } => tasks.push(Task::ReadShared(func, reader)),
            Kind::Param(_, index) => {
                if shared_params(module, func).any(|shared| shared == index) {
                    let can_run =
                        |write: &Write| write.func == func || !self.funcs[write.func.index()].calls.is_empty();
                    reading.take_shared_globals(tasks, |times, write| can_run(write) && can_precede(times, write));
                    self.read_shared_params(func, reader, Some(index));
                }
                if self.slice.mark(func, Value::Param(index), Seen::READ) {
                    self.tasks.push(Task::Value(func, Value::Param(index)));
                }
            }
            _ => {}
        }
    }

    /// An outside caller may have passed the global to this function, or to one that calls it.
    fn read_shared_global(&mut self, func: Func, reader: Option<Inst>) {
        self.read_shared_params(func, reader, None);
        let state = &mut self.funcs[func.index()];
        if !std::mem::replace(&mut state.reads_shared_global, true) {
            self.tasks.extend(state.active_calls.iter().map(|&(caller, call)| Task::ReadShared(caller, Some(call))));
        }
    }

    fn read_shared_params(&mut self, func: Func, reader: Option<Inst>, except: Option<u32>) {
        let (Some(reading), numbering) = (&mut self.reading, &self.slice.numbering) else { return };
        for index in shared_params(self.module, func).filter(|&index| Some(index) != except) {
            if let Some(param) = reading.memory.address(self.module, numbering, func, Value::Param(index)) {
                reading.take_writes(param.base, &mut self.tasks, precedes(numbering, self.reach, func, reader));
            }
        }
    }
}

/// Tells from [`Memory::times`] whether a write can come before `reader`, an instruction of `func`.
fn precedes(
    numbering: &Numbering,
    reach: Reach,
    func: Func,
    reader: Option<Inst>,
) -> impl Fn(&[u32], &Write) -> bool + Copy {
    let reader = reader.filter(|_| reach == Reach::Tight).map(|reader| numbering.inst(func, reader));
    move |times: &[u32], write: &Write| {
        write.func != func || reader.is_none_or(|reader| times[numbering.inst(func, write.inst)] <= times[reader])
    }
}

impl Reading {
    fn get<'a>(
        slot: &'a mut Option<Reading>,
        module: &Module,
        numbering: &Numbering,
        markers: &Markers,
        reach: Reach,
    ) -> &'a mut Reading {
        slot.get_or_insert_with(|| {
            let mut memory = Memory::new(module, numbering, markers, reach);
            let states = memory
                .bases
                .iter()
                .map(|base| BaseState { writes: base.writes.len(), ..BaseState::default() })
                .collect();
            let mut members: Vec<(Base, Base)> =
                (0..memory.bases.len()).map(|base| (memory.class(base), base)).collect();
            members.sort_unstable();
            let is_shared = |&base: &Base| memory.bases[base].kind == Kind::Global { is_shared: true };
            let shared_globals = (0..memory.bases.len()).filter(is_shared).collect();
            Reading { memory, states, members, shared_globals, shared_visits: 0 }
        })
    }

    /// Takes the writes to `base` that `is_seen` accepts. No later read needs to look at them again.
    fn take_writes(&mut self, base: Base, tasks: &mut Vec<Task>, is_seen: impl Fn(&[u32], &Write) -> bool) {
        let (Memory { bases, times, .. }, state) = (&mut self.memory, &mut self.states[base]);
        state.reads += 1;
        let takes_all = state.reads > 64 && state.reads * state.writes > MOST_COMPARISONS;
        let outlives_call = !matches!(bases[base].kind, Kind::Alloca(_) | Kind::Param(..));
        for write in bases[base].writes.extract_if(.., |write| takes_all || is_seen(times, write)) {
            tasks.push(Task::Write(write));
            tasks.extend(outlives_call.then_some(Task::Open(write.func)));
        }
    }

    fn take_shared_globals(&mut self, tasks: &mut Vec<Task>, is_seen: impl Fn(&[u32], &Write) -> bool) {
        let mut globals = std::mem::take(&mut self.shared_globals);
        self.shared_visits += globals.len();
        let takes_all = self.shared_visits > MOST_COMPARISONS;
        globals.retain(|&base| {
            self.take_writes(base, tasks, |times, write| takes_all || is_seen(times, write));
            !self.memory.bases[base].writes.is_empty()
        });
        self.shared_globals = globals;
    }

    /// Takes the writes through the mixed pointers in the class of `base`, or all in the class if `base` is one.
    fn take_class(&mut self, base: Base, tasks: &mut Vec<Task>) {
        let (class, takes_all) = (self.memory.class(base), self.memory.bases[base].kind == Kind::Mixed);
        let state = &mut self.states[class];
        if std::mem::replace(if takes_all { &mut state.took_all } else { &mut state.took_mixed }, true) {
            return;
        }
        let first = self.members.partition_point(|member| member.0 < class);
        for position in first..self.members.partition_point(|member| member.0 <= class) {
            let member = self.members[position].1;
            match self.memory.bases[member].kind {
                Kind::Alloca(owner) | Kind::Param(owner, _) if takes_all => tasks.push(Task::Open(owner)),
                kind if kind == Kind::Mixed || takes_all => {}
                _ => continue,
            }
            self.take_writes(member, tasks, |_, _| true);
        }
    }
}
