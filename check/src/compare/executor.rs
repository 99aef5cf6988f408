//! What runs a module in the interpreter's place, such as a driver.

use passproof_interp::Entry;
use passproof_interp::concrete::{Datum, Inputs, Outcome};
use passproof_interp::interface::Interface;
use passproof_ir::Module;

use crate::Fault;

/// Turns a module and inputs into an outcome. The `interface` of each call is the one that the loaded entry was lowered to.
pub trait Executor {
    /// The one size that its subgroups have.
    fn subgroup(&self) -> u32;

    /// Takes up an entry, or says why it cannot run it.
    fn load(&mut self, module: &Module, entry: Entry, interface: &Interface) -> Result<(), Stopped>;

    /// Changes the inputs to the nearest that it can be given. Doing so twice must change nothing more, or no input would replay.
    fn adapt(&self, interface: &Interface, inputs: &mut Inputs);

    /// Runs some lanes, which are well defined and have the same specialisation constants. With none it only compiles. A value
    /// that it cannot see is unspecified in the outcome.
    fn execute(
        &mut self,
        interface: &Interface,
        inputs: &Inputs,
        lanes: u64,
        outcome: &mut Outcome,
    ) -> Result<(), Stopped>;

    /// A test of the first lane in a form that needs no passproof, if it has such a form.
    fn script(&self, interface: &Interface, inputs: &Inputs, expected: Option<Expected>) -> Option<String>;
}

/// Why an executor gave no outcome.
#[derive(Clone, Debug)]
pub enum Stopped {
    /// The module is none that it can run. `cause` is the same for all reasons of one kind.
    Unfit { cause: &'static str, reason: String },
    /// It should have run the module, and gave this error.
    Declined(String),
    /// It crashed or hung.
    Fault(Box<Fault>),
}

/// What one leaf may be, in a run that gave something else.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub leaf: usize,
    pub allowed: Datum,
    /// If it is a single float that has an enclosure, the ends of that.
    pub bounds: Option<[f64; 2]>,
    pub seen: &'a Outcome,
}
