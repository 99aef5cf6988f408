//! Whether every value that the driver computes is one that the interpreter allows.

use passproof_generate::{Arrangement, InputPlan, fill_inputs};
use passproof_interp::Floats;
use passproof_interp::concrete::{Datum, Inputs, lanes_of};
use passproof_interp::interface::Key;
use passproof_ir::Module;

use super::{Isolated, Shader, final_value, words};

/// What was compared.
#[derive(Debug, Default)]
pub struct Tally {
    pub driver_crashes: u64,
    pub runs: u64,
    /// Words that the shader changed, and of which we specify at least some bits.
    pub words: u64,
}

/// Whether a strict result is near enough to the driver's, if they are floats.
fn is_near(ours: Datum, theirs: u32) -> bool {
    let [ours, theirs] = [ours.bits as u32, theirs].map(f32::from_bits);
    !ours.is_finite() || (ours - theirs).abs() <= ours.abs().max(1.0) / 256.0
}

/// Strict floats are compared within a tolerance, and only in the lanes whose floats are of moderate size.
pub fn compare(
    driver: &mut Isolated,
    module: &Module,
    floats: Floats,
    plan: InputPlan,
    tally: &mut Tally,
) -> Result<(), String> {
    let shader = Shader::new(module, floats)?;
    let (interface, mut inputs) = (shader.interface(), Inputs::default());
    fill_inputs(&mut inputs, interface, &shader.pair.before, InputPlan { launch: interface.launches.usual(), ..plan });
    // The driver compiles anew for each specialisation, so all lanes get the same.
    for port in interface.ids().filter(|&port| matches!(interface[port].key, Key::Specialisation(_))) {
        let row = inputs.values.row_mut(interface[port].leaves.range().start);
        row.fill(row[plan.seed as usize % plan.lanes]);
    }
    let outcome = shader.interpret(&inputs);
    let lanes: Vec<usize> =
        lanes_of(outcome.finished).filter(|lane| floats == Floats::Target || lane % 16 < 8).collect();
    let Some(dispatches) = shader.run(driver, &inputs, &lanes) else {
        tally.driver_crashes += 1;
        return Ok(());
    };
    for (dispatch, &lane) in dispatches.iter().zip(&lanes) {
        tally.runs += 1;
        for (buffer, port) in
            dispatch.buffers.iter().zip(shader.bindings()).filter_map(|(buffer, (_, port))| Some((buffer, port?)))
        {
            for (index, (leaf, theirs)) in inputs.leaves(interface, port).zip(words(&buffer.bytes)).enumerate() {
                let ours = final_value(&inputs, &outcome, leaf, lane);
                if !(ours.allows(Datum::of(theirs.into())) || floats == Floats::Strict && is_near(ours, theirs)) {
                    let (key, Datum { bits, unspecified, .. }) = (&interface[port].key, ours);
                    return Err(format!(
                        "lane {lane}, {key}, word {index}: {theirs:#x} is not {bits:#x} (open: {unspecified:#x})"
                    ));
                }
                tally.words += u64::from(ours != inputs.values.get(leaf, lane) && ours.unspecified as u32 != u32::MAX);
            }
        }
    }
    Ok(())
}

pub fn plan(seed: u64, lanes: usize) -> InputPlan {
    let arrangement = if seed.is_multiple_of(3) { Arrangement::Overlapping } else { Arrangement::Roomy };
    InputPlan { seed, lanes, arrangement, launch: Default::default(), poison: false, undef: false }
}
