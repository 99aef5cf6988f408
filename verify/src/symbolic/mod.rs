//! Runs a program on all inputs at once, and records what it does.

mod access;
mod choices;
mod collectives;
mod events;
mod launch;
mod loops;
mod objects;
mod path;
mod plan;
mod reals;
mod record;
mod steps;
mod sweep;

use passproof_interp::machine::{Domain, Machine};
use passproof_interp::program::{Block, Edge, Move, Program, Scope, Slot, Step, Ub};
use rustc_hash::FxHashMap;

pub use choices::{Choices, FREE, Occasion, Role};
pub use loops::{Guesses, Loops, Unrolling};
use path::{Path, register};
pub use plan::{HEAP, Plan};
pub use record::{Cause, End, Extent, Happening, Hazard, LogPairing, Mark, Record, Round, Tagged, Touch, View};
pub use sweep::{Sweep, Sweeper};

use crate::budget::Budget;
use crate::condition::Condition;
use crate::memory::{Datum, OBJECT_WIDTH};
use crate::subject::Subject;
use crate::term::Term;
use crate::verdict::Obstacle;
use crate::world::World;

/// The width of a position in the trace.
const POSITION_WIDTH: u32 = 32;

struct Executor<'a> {
    world: &'a mut World,
    choices: &'a mut Choices,
    plan: &'a Plan<'a>,
    subject: &'a Subject<'a>,
    program: &'a Program,
    budget: Budget,
    loops: loops::Tracker<'a>,
    sweeper: Option<Sweeper<'a>>,

    /// The paths that are running, and those that wait or have ended. A mask is an index into the latter.
    path: Path,
    parked: Vec<Option<Path>>,
    slots: Vec<Option<Datum>>,
    /// For the slots that are written under a mask, where a path keeps them.
    registers: Vec<Option<u32>>,
    selector: Term,

    known_targets: FxHashMap<Term, objects::Targets>,
    /// The objects without a port that a workgroup shares, that the outside has got a pointer to, and whose address
    /// has been looked at, each in the order that gives them their identities.
    shared: Vec<u32>,
    escaped: Vec<u32>,
    addressed: Vec<usize>,
    /// Those of the escaped that were only passed to calls which do not keep them.
    lent: Vec<u32>,
    /// The promises about aliasing that have begun anew since the last access under any.
    forgotten: u64,
    /// For each term that was asked about, the widest set of invocations in which it has one value.
    uniformity: FxHashMap<Term, passproof_interp::program::SyncScope>,

    /// The objects of the bits that were read as numbers, each with where.
    numbers_read: Vec<(Condition, Term)>,
    logs_hold_pointers: bool,
    /// How often each term has been computed, which tells equal float operations apart.
    computed: FxHashMap<Term, u32>,

    record: Record,
    obstacle: Option<Obstacle>,
}

pub fn execute<'a>(
    world: &'a mut World,
    choices: &'a mut Choices,
    plan: &'a Plan,
    subject: &'a Subject,
    loops: Loops<'a>,
    sweeper: Option<Sweeper<'a>>,
    budget: Budget,
) -> Result<Record, Obstacle> {
    let program = subject.program;
    let (registers, count) = assign_registers(program);
    let zero = Datum::number(world.terms.constant(POSITION_WIDTH, 0));
    let lives =
        program.objects.iter().map(|object| if object.scope == Scope::Local { Term::FALSE } else { Term::TRUE });
    let own = [zero, Datum::number(Term::TRUE), zero].into_iter().chain(lives.map(Datum::number)).map(Some);
    let path = Path {
        condition: Condition::ALWAYS,
        registers: own.chain(std::iter::repeat(None)).take(count).collect(),
        regions: (0..program.objects.len()).map(|index| plan.first_contents(world, program, index)).collect(),
    };
    let in_workgroup = |&index: &u32| {
        let object = &program.objects[index as usize];
        object.scope == Scope::Workgroup && object.port.is_none()
    };
    let mut executor = Executor {
        world,
        choices,
        plan,
        subject,
        program,
        budget,
        loops: loops::Tracker::new(loops),
        sweeper,
        path,
        parked: Vec::new(),
        slots: vec![None; program.widths.len()],
        registers,
        selector: Term::FALSE,
        known_targets: FxHashMap::default(),
        shared: (0..program.objects.len() as u32).filter(in_workgroup).collect(),
        escaped: Vec::new(),
        addressed: Vec::new(),
        lent: Vec::new(),
        forgotten: 0,
        uniformity: FxHashMap::default(),
        numbers_read: Vec::new(),
        logs_hold_pointers: false,
        computed: FxHashMap::default(),
        record: Record::default(),
        obstacle: None,
    };
    executor.run_to_end();
    executor.obstacle.map_or(Ok(executor.record), Err)
}

fn assign_registers(program: &Program) -> (Vec<Option<u32>>, usize) {
    let (mut registers, mut count) = (vec![None; program.widths.len()], register::LIVES + program.objects.len());
    let in_steps = program.steps.iter().filter_map(|step| if let Step::Move(copy) = step { Some(copy) } else { None });
    for Move { to, .. } in program.moves.iter().chain(in_steps) {
        registers[to.index()].get_or_insert_with(|| {
            count += 1;
            count as u32 - 1
        });
    }
    (registers, count)
}

impl Executor<'_> {
    fn run_to_end(&mut self) {
        for &(slot, preset) in &self.program.presets {
            let value = self.preset(preset, self.program.width(slot).into());
            self.set(slot, value);
        }
        let (mut machine, program) = (Machine::default(), self.program);
        machine.start(program, self.park());
        while let Some(mut parked) = machine.run(program, self) {
            self.resume(parked.mask);
            self.collective(&program.collectives[parked.collective as usize]);
            parked.mask = self.park();
            machine.pass(parked);
        }
        // The machine lets go of the paths that return or halt.
        let ended = std::mem::take(&mut self.parked).into_iter().flatten().reduce(|mut all, path| {
            all.merge(self.world, &path);
            all
        });
        if let Some(path) = ended {
            self.path = path;
            self.record.end = Some(self.end());
        }
        self.check_numbers_read();
        self.record.identities = self.renamings();
    }

    fn park(&mut self) -> Option<u32> {
        let emptied = Path { registers: path::Shared::default(), regions: path::Shared::default(), ..self.path };
        let path = std::mem::replace(&mut self.path, emptied);
        self.add(path)
    }

    fn add(&mut self, path: Path) -> Option<u32> {
        (path.condition != Condition::NEVER).then(|| {
            self.parked.push(Some(path));
            self.parked.len() as u32 - 1
        })
    }

    fn unpark(&mut self, mask: Option<u32>) -> Option<Path> {
        let path = self.parked[mask? as usize].take();
        // Most paths are taken up again at once.
        if mask? as usize + 1 == self.parked.len() {
            self.parked.pop();
        }
        path
    }

    /// Whether there was a path to go on with.
    fn resume(&mut self, mask: Option<u32>) -> bool {
        self.unpark(mask).map(|path| self.path = path).is_some()
    }

    fn get(&mut self, slot: Slot) -> Datum {
        let value = match self.registers[slot.index()] {
            Some(register) => *self.path.registers.get(register as usize),
            None => self.slots[slot.index()],
        };
        // A slot that no path has written is only read where it does not matter.
        let value =
            value.unwrap_or_else(|| Datum::number(self.world.terms.constant(self.program.width(slot).into(), 0)));
        self.choices.note_value(value.bits);
        self.swept(value)
    }

    fn set(&mut self, slot: Slot, value: Datum) {
        match self.registers[slot.index()] {
            Some(register) => *self.path.registers.get_mut(register as usize) = Some(value),
            None => self.slots[slot.index()] = Some(value),
        }
    }

    fn object_constant(&mut self, index: u32) -> Term {
        self.world.terms.constant(OBJECT_WIDTH, index.into())
    }

    /// The condition under which control really gets here.
    fn reached(&mut self) -> Condition {
        self.world.narrow(self.path.condition, self.path.register(register::RUNNING))
    }

    fn hazard(&mut self, fault: Ub, condition: Term) {
        self.hazard_of(fault, condition, None);
    }

    fn hazard_of(&mut self, fault: Ub, condition: Term, extent: Option<Extent>) {
        if condition != Term::FALSE {
            let (when, condition) = (self.reached(), self.some_instance(condition, 0));
            self.record.hazards.push(Hazard { when, condition, fault, extent });
        }
    }

    /// Nothing is known of the runs on which `condition` holds here.
    fn outside_model(&mut self, condition: Term) {
        if condition != Term::FALSE {
            let condition = self.some_instance(condition, 0);
            let condition = self.world.when(self.path.condition, condition);
            self.record.unmodelled.push(condition);
        }
    }

    /// One of two instances for conditions of which only one need hold, so that they may share their choices.
    fn some_instance(&mut self, term: Term, which: u32) -> Term {
        self.world.terms.instance(term, self.choices.own(FREE - 1 - which), true)
    }

    /// Whether the value is poison, or two uses of it may differ.
    fn is_indefinite(&mut self, value: Datum) -> Term {
        let [first, second] = [0, 1].map(|which| self.some_instance(value.bits, which));
        let differ = self.world.terms.ne(first, second);
        self.world.terms.or(value.poison, differ)
    }

    /// The value with one choice for all that is `undef` in it; if `frozen`, the same for all its users.
    fn instance(&mut self, value: Datum, frozen: bool) -> Datum {
        if !value.has_undef(&self.world.terms) {
            return value;
        }
        let occasion = if frozen { Occasion::Freeze } else { Occasion::Use };
        let occasion = occasion(value.bits, value.poison);
        // A use that AFTER has folded away chooses as the later ones do.
        if !frozen && self.choices.lacks(occasion) {
            return value;
        }
        let choice = self.choices.pick(occasion);
        value.instance(&mut self.world.terms, choice, frozen)
    }
}

impl Domain for Executor<'_> {
    type Mask = Option<u32>;

    fn is_empty(&mut self, mask: Option<u32>) -> bool {
        mask.is_none()
    }

    fn union(&mut self, a: Option<u32>, b: Option<u32>) -> Option<u32> {
        if a.is_none() || b.is_none() {
            return a.or(b);
        }
        let other = self.unpark(b)?;
        self.parked[a? as usize].as_mut()?.merge(self.world, &other);
        a
    }

    fn run(&mut self, index: u32, block: &Block, again: bool, mask: Option<u32>) -> Option<u32> {
        if !self.resume(mask) {
            return None;
        }
        if let Err(obstacle) = self.budget.spend(block.steps.len() + 1, self.world) {
            self.obstacle.get_or_insert(obstacle);
        }
        if self.obstacle.is_some() || ((again || block.heads.is_some()) && !self.at_header(index, block, again)) {
            return None;
        }
        self.record.entered.push((index, self.path.condition));
        for index in block.steps.start..block.steps.end {
            match self.program.steps[index as usize] {
                Step::Fence { fence, object } => {
                    self.fence(fence, object, self.subject.barrier_fences.contains(&index))
                }
                step => self.step(step),
            }
        }
        self.park()
    }

    fn decide(&mut self, selector: Slot, mask: Option<u32>) -> Option<u32> {
        if !self.resume(mask) {
            return None;
        }
        let value = self.get(selector);
        let undefined =
            if self.program.rules.branch_on_undef_is_undefined { self.is_indefinite(value) } else { value.poison };
        self.hazard(Ub::BranchOnPoison, undefined);
        self.selector = self.instance(value, true).bits;
        // Keeps a loop on poison from going round for nothing.
        if undefined == Term::TRUE { None } else { self.park() }
    }

    fn split(&mut self, _: Slot, value: u128, mask: Option<u32>) -> (Option<u32>, Option<u32>) {
        let Some(path) = self.unpark(mask) else { return (None, None) };
        let matches = self.world.terms.eq_constant(self.selector, value);
        let taken = self.world.narrow(path.condition, matches);
        match self.world.conditions.unless(path.condition, taken) {
            Condition::NEVER => (self.add(path), None),
            _ if taken == Condition::NEVER => (None, self.add(path)),
            rest => (self.add(Path { condition: taken, ..path.clone() }), self.add(Path { condition: rest, ..path })),
        }
    }

    fn take(&mut self, _: &Edge, moves: &[Move], mask: Option<u32>) {
        let Some(parked) = mask.filter(|_| !moves.is_empty()) else { return };
        let swap = |this: &mut Self| {
            this.parked[parked as usize].iter_mut().for_each(|path| std::mem::swap(path, &mut this.path))
        };
        swap(self);
        moves.iter().for_each(|&copy| self.step(Step::Move(copy)));
        swap(self);
    }

    fn stop(&mut self, fault: Option<Ub>, mask: Option<u32>) {
        match (self.resume(mask), fault) {
            (true, Some(fault)) => self.hazard(fault, Term::TRUE),
            (true, None) => self.cut(),
            (false, _) => {}
        }
    }
}
