//! An entry function and all that it calls, as scalar steps on numbered slots.
//!
//! A slot holds up to 128 bits, and may be poison as a whole or unspecified bit by bit. Floats are their encodings.
//! A step that computes a value writes a slot of its own for all lanes, active or not; wherever an inactive lane's old
//! value still matters, a [`Move`] under the mask keeps it.

mod claim;
mod collective;
mod launch;
mod memory;
mod opaque;
mod span;
mod step;
mod undefined;

pub use claim::{Claim, Gap, Keeping, Obligation, Subject};
pub use collective::{Collective, CollectiveOp, Combine, Fence, ScanExtent, Semantics, Storage, SyncScope};
pub use launch::{Launch, LaunchChoice, Launches, Stage, Uses};
pub use memory::{Access, AccessKind, Bulk, Contents, Initial, Object, Piece, Scope, Segment, Tags};
pub use opaque::{Callee, Captures, Event, Opaque, Operand, Promises};
use passproof_ir::{Func, Inst, Rules};
pub use span::Span;
pub use step::{Damage, Latitude, ObjectFact, Step};
pub use undefined::Ub;

use crate::interface::{Leaf, PortId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub u32);

impl Slot {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The width of the slot that holds a pointer's object, which is an index into [`Program::objects`].
pub const OBJECT_BITS: u8 = 32;

/// One leaf of a value. For a pointer or a handle, `bits` is the offset in bytes, and carries any poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub bits: Slot,
    pub object: Option<Slot>,
}

impl From<Slot> for Scalar {
    fn from(bits: Slot) -> Scalar {
        Scalar { bits, object: None }
    }
}

/// What a slot holds before the first step of an invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    Bits(u128),
    Poison,
    /// `undef`, or SPIR-V's undefined value: every use may see another value.
    Undef,
    /// A leaf of a parameter or specialisation constant, by its place among the port's leaves.
    Input {
        port: PortId,
        leaf: u32,
    },
    /// The object that such a leaf points into, if it is a pointer.
    InputObject {
        port: PortId,
        leaf: u32,
    },
    /// One axis of the invocation's place in its workgroup, below the `GroupSize`.
    LocalId(u8),
    GroupSize(u8),
    /// The most invocations in a subgroup, which is a power of two.
    SubgroupSize,
    /// The invocation's place in its subgroup, that subgroup's place in the workgroup, and the invocation's place in its quad.
    /// A target need not derive them from the `LocalId` as the concrete engine does.
    SubgroupLane,
    SubgroupId,
    QuadCorner,
    /// One axis of the workgroup's place in the dispatch, below the `GroupCount`.
    GroupId(u8),
    GroupCount(u8),
}

/// Copies a slot for the active lanes only.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Slot,
    pub from: Slot,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// An index into [`Program::blocks`].
    pub target: u32,
    /// Lanes that wait at a lower rank run first. A loop's back edges rank after all its blocks, and before its exits.
    pub rank: u32,
    /// The phis, as [`Program::moves`] to be made in order.
    pub moves: Span,
    /// Whether it closes a cycle.
    pub back: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub value: u128,
    pub edge: Edge,
}

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Jump(Edge),
    /// The first of [`Program::cases`] that matches, or else `default`. A poison selector is undefined behaviour; so is
    /// an `undef` one under [`Rules::branch_on_undef_is_undefined`], and otherwise it takes any of its values.
    Switch {
        selector: Slot,
        cases: Span,
        default: Edge,
    },
    /// Runs the function that starts at this block, and goes on at the next block with the lanes that return. Steps
    /// pass the arguments and results; every function has slots of its own, and recursion is unrolled.
    Call(u32),
    /// Takes part in one of [`Program::collectives`], and goes on at the next block.
    Collective(u32),
    Return,
    /// The invocation ends here.
    Halt,
    Undefined(Ub),
    /// The recursion goes deeper than it was unrolled, so nothing is known of these lanes.
    TooDeep,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub steps: Span,
    pub exit: Exit,
    /// The instructions that it stands for, in [`Program::origins`]. Their number is its cost in fuel.
    pub origins: Span,
    /// The loop that it is the header of, in [`Program::loops`].
    pub heads: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// Contiguous, the header first. The functions that they call lie elsewhere.
    pub blocks: Span,
    /// The slots of the header's phis: with memory, all that one round passes to the next.
    pub phis: Span,
    /// It is undefined behaviour for it to go round for ever with no event.
    pub must_progress: bool,
}

/// The instruction that the steps from `first_step` on come from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub first_step: u32,
    pub func: Func,
    pub inst: Inst,
    /// Its result, in [`Program::scalars`].
    pub value: Span,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub rules: Rules,
    /// The width of each slot.
    pub widths: Vec<u8>,
    pub presets: Vec<(Slot, Preset)>,
    /// The presets that are the numbers of objects, for a domain that numbers them its own way.
    pub object_slots: Vec<Slot>,
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    /// Where every invocation starts.
    pub start: u32,
    pub cases: Vec<Case>,
    pub moves: Vec<Move>,
    pub loops: Vec<Loop>,
    /// Some cycle has two entries, and is not among `loops`.
    pub irreducible: bool,
    pub scalars: Vec<Scalar>,
    /// What the entry function returned, in `scalars`: the leaves of the result port.
    pub result: Span,
    pub origins: Vec<Origin>,

    /// Object 0 is what null points to, and has no bytes. Every port that is memory has exactly one object.
    pub objects: Vec<Object>,
    pub leaves: Vec<Leaf>,
    pub initials: Vec<Initial>,
    pub accesses: Vec<Access>,
    pub pieces: Vec<Piece>,
    pub bulks: Vec<Bulk>,
    pub opaques: Vec<Opaque>,
    pub operands: Vec<Operand>,

    /// Ranges of bytes from a pointer.
    pub ranges: Vec<std::ops::Range<i64>>,
    pub collectives: Vec<Collective>,
    pub launches: Launches,
    /// The [`Tags`] that can matter. Accesses are not checked against the others.
    pub tags: u64,
    /// The functions that the entry can call, itself among them.
    pub functions: Vec<Func>,
    /// The slots that hold the index of a dynamic lane, each with the last lane.
    pub lane_indices: Vec<(Slot, u32)>,
    pub claims: Vec<Claim>,
    pub gap: Option<Gap>,
    /// Whether pointers or handles are ever loaded or stored.
    pub pointers_in_memory: bool,
    /// Whether some slot is wider than 64 bits.
    pub wide: bool,
}

impl Program {
    /// An empty program, for lowering into.
    pub fn new(rules: Rules) -> Program {
        Program {
            rules,
            widths: Vec::new(),
            presets: Vec::new(),
            object_slots: Vec::new(),
            steps: Vec::new(),
            blocks: Vec::new(),
            start: 0,
            cases: Vec::new(),
            moves: Vec::new(),
            loops: Vec::new(),
            irreducible: false,
            scalars: Vec::new(),
            result: Span::default(),
            origins: Vec::new(),
            objects: Vec::new(),
            leaves: Vec::new(),
            initials: Vec::new(),
            accesses: Vec::new(),
            pieces: Vec::new(),
            bulks: Vec::new(),
            opaques: Vec::new(),
            operands: Vec::new(),
            ranges: Vec::new(),
            collectives: Vec::new(),
            launches: Launches::default(),
            tags: 0,
            functions: Vec::new(),
            lane_indices: Vec::new(),
            claims: Vec::new(),
            gap: None,
            pointers_in_memory: false,
            wide: false,
        }
    }

    /// Empties the program, and keeps the buffers that every program fills.
    pub fn reset(&mut self, rules: Rules) {
        let mut old = std::mem::replace(self, Program::new(rules));
        macro_rules! keep {
            ($($field:ident)*) => {$(
                old.$field.clear();
                self.$field = old.$field;
            )*};
        }
        keep!(functions claims opaques operands widths presets object_slots steps blocks cases moves loops scalars origins objects leaves initials accesses pieces);
    }

    #[inline]
    pub fn width(&self, slot: Slot) -> u8 {
        self.widths[slot.index()]
    }

    /// Whether it has any object that holds data.
    pub fn has_memory(&self) -> bool {
        !self.objects.iter().skip(1).all(Object::is_function)
    }

    pub fn object_of(&self, port: PortId) -> Option<usize> {
        self.objects.iter().position(|object| object.port == Some(port))
    }

    /// The bytes that each access takes or leaves as a whole, and so share a history in the search for races.
    pub fn grain(&self) -> u64 {
        if self.bulks.is_empty() && self.accesses.iter().all(|access| access.size.is_multiple_of(4)) { 4 } else { 1 }
    }

    /// How many invocations need their registers and memory at once, because they wait for each other.
    pub fn frames(&self, launch: &Launch) -> u32 {
        if self.collectives.is_empty() { 1 } else { launch.invocations() }
    }

    /// About how many bytes each input adds to a comparison.
    pub fn footprint(&self, launch: &Launch) -> u64 {
        let frames = u64::from(self.frames(launch));
        let copies = |scope| match scope {
            Scope::Local | Scope::Invocation => frames,
            _ => 4,
        };
        let memory: u64 = self.objects.iter().map(|object| object.size * 4 * copies(object.scope)).sum();
        memory + self.widths.len() as u64 * frames * if self.wide { 48 } else { 32 }
    }

    /// All that some float step leaves open.
    pub fn latitude(&self) -> Latitude {
        let of_step = |step: &Step| match *step {
            Step::Float { latitude, .. } | Step::Convert { latitude, .. } => latitude,
            _ => Latitude::empty(),
        };
        let of_collective = |collective: &Collective| match collective.op {
            CollectiveOp::Scan { combine: Combine::Float(_, latitude), .. } => latitude,
            _ => Latitude::empty(),
        };
        self.steps
            .iter()
            .map(of_step)
            .chain(self.collectives.iter().map(of_collective))
            .collect::<Latitude>()
            .freedoms()
    }

    /// The instruction behind a step of `block`, or with no step, behind its exit.
    pub fn origin(&self, block: u32, step: Option<u32>) -> Option<&Origin> {
        let end = match step {
            Some(step) => self.origins.partition_point(|origin| origin.first_step <= step),
            None => self.blocks[block as usize].origins.end as usize,
        };
        self.origins[..end].last().filter(|_| block != self.start)
    }
}
