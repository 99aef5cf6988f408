//! Changing modules that came from anywhere, while keeping them valid.

use arbitrary::Unstructured;
use passproof_ir::Module;

use crate::Options;
use crate::builder::Builder;
use crate::choices::Choices;

/// Makes a few changes to a valid module: to operands, operations, flags, types, indices and control flow, or by splicing in
/// generated code. The module stays valid, though it may gain undefined behaviour or stop ending.
///
/// Of the options, the profile and the disabled features apply. Returns whether it found anything to change.
pub fn mutate(module: &mut Module, input: &mut Unstructured, options: &Options) -> bool {
    Choices::with_input(input, |choose| Builder::mutate(module, choose, options))
}

/// [`mutate`], in the way that this seed stands for on every machine.
pub fn mutate_from_seed(module: &mut Module, seed: u64, options: &Options) -> bool {
    Builder::mutate(module, &mut Choices::from_seed(seed), options)
}

/// Gives outputs to a valid module that computes things and then drops them, as a compiler's tests do: each result that
/// nothing uses, and what each local variable holds on return, is stored to memory of its own that the checker reads.
///
/// Returns whether it added any. It adds none to DXC's dialect, to kernels, or where invocations would race for them.
pub fn make_observable(module: &mut Module) -> bool {
    Builder::make_observable(module, &mut Choices::from_seed(0))
}
