//! A device as an executor.

use passproof_check::compare::{Executor, Expected, Stopped};
use passproof_interp::Entry;
use passproof_interp::concrete::{Inputs, Outcome};
use passproof_interp::interface::Interface;
use passproof_interp::program::Uses;
use passproof_ir::{Dialect, Module};
use rustc_hash::FxHashMap;

use crate::job::{Job, Results};
use crate::shader::Shader;
use crate::support::{Support, Unfit};
use crate::{Device, amber, subgroups};

/// A device, wherever it runs.
pub trait Connection {
    fn support(&self) -> &Support;
    fn run(&mut self, job: &Job) -> Result<Vec<Results>, Stopped>;
}

impl Connection for Device {
    fn support(&self) -> &Support {
        &self.support
    }

    fn run(&mut self, job: &Job) -> Result<Vec<Results>, Stopped> {
        Device::run(self, job).map_err(|error| Stopped::Declined(error.to_string()))
    }
}

/// Runs compute, vertex and fragment shaders on a device.
pub struct Runner<C> {
    pub connection: C,
    /// The file of the next module, so that the driver sees it as its author wrote it. Without one the module is written out.
    pub binary: Option<Vec<u8>>,
    shader: Option<Shader>,
    /// For each size of workgroup that the device was asked about, whether its subgroups are those of the interpreter.
    consecutive: FxHashMap<[u32; 3], bool>,
}

impl From<Unfit> for Stopped {
    fn from(unfit: Unfit) -> Stopped {
        Stopped::Unfit { cause: unfit.cause(), reason: unfit.to_string() }
    }
}

impl<C: Connection> Runner<C> {
    pub fn new(connection: C) -> Runner<C> {
        Runner { connection, binary: None, shader: None, consecutive: FxHashMap::default() }
    }

    fn check_subgroups(&mut self, workgroup: [u32; 3], fixed: Option<u32>) -> Result<(), Stopped> {
        if !self.consecutive.contains_key(&workgroup) {
            let results = self.connection.run(&subgroups::probe(workgroup, fixed))?;
            self.consecutive.insert(workgroup, subgroups::are_consecutive(&results, self.subgroup()));
        }
        if !self.consecutive[&workgroup] {
            return Err(Unfit::Feature("subgroups of consecutive invocations in such a workgroup".to_owned()).into());
        }
        Ok(())
    }
}

impl<C: Connection> Executor for Runner<C> {
    fn subgroup(&self) -> u32 {
        self.connection.support().subgroup
    }

    fn load(&mut self, module: &Module, entry: Entry, interface: &Interface) -> Result<(), Stopped> {
        self.shader = None;
        let (Dialect::Spirv, Entry::Shader(index)) = (module.dialect, entry) else {
            return Err(Unfit::Shader("a function that is no entry point of SPIR-V".to_owned()).into());
        };
        let code = self.binary.clone().unwrap_or_else(|| passproof_formats::write(module));
        let shader =
            Shader::new(module, code.into(), &module.shader.entry_points[index], interface, self.connection.support())?;
        if interface.launches.uses.contains(Uses::SUBGROUPS) {
            self.check_subgroups(interface.launches.usual().workgroup, shader.pipeline.subgroup)?;
        }
        self.shader = Some(shader);
        Ok(())
    }

    fn adapt(&self, interface: &Interface, inputs: &mut Inputs) {
        self.shader.iter().for_each(|shader| shader.adapt(interface, inputs, self.connection.support()));
    }

    fn execute(
        &mut self,
        interface: &Interface,
        inputs: &Inputs,
        lanes: u64,
        outcome: &mut Outcome,
    ) -> Result<(), Stopped> {
        let shader = self.shader.as_ref().ok_or_else(|| Unfit::Shader("a module that was not loaded".to_owned()))?;
        let results = self.connection.run(&shader.job(interface, inputs, lanes))?;
        shader.observe(interface, inputs, lanes, &results, outcome);
        Ok(())
    }

    fn script(&self, interface: &Interface, inputs: &Inputs, expected: Option<Expected>) -> Option<String> {
        let shader = self.shader.as_ref()?;
        let expectation = expected.map(|expected| (shader.locate(interface, inputs, expected.leaf), expected));
        Some(amber::script(&shader.job(interface, inputs, 1), expectation, self.connection.support()))
    }
}
