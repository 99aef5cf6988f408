//! The stack of a program at the moment that it crashes, taken as a debugger would.

use std::collections::HashMap;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module, Unwinder};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};
use pete::Signal::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
use pete::{Ptracer, Restart, Stop, Tracee};

use super::Frame;

/// The `si_code` of a signal that `kill` sent. It says nothing of the code that was running.
const SENT_BY_KILL: i32 = 0;

/// Follows a program and its children until one of them gets a fatal signal, and gives that thread's innermost frames.
pub(super) fn at_first_crash(tracer: &mut Ptracer) -> Option<Vec<Frame>> {
    loop {
        let tracee = tracer.wait().ok()??;
        if let Stop::SignalDelivery { signal: SIGSEGV | SIGBUS | SIGILL | SIGFPE | SIGABRT | SIGTRAP } = tracee.stop {
            return if tracee.siginfo().ok()??.si_code == SENT_BY_KILL { None } else { frames(&tracee) };
        }
        // It may have been killed meanwhile, which the next wait tells.
        _ = tracer.restart(tracee, Restart::Continue);
    }
}

fn frames(tracee: &Tracee) -> Option<Vec<Frame>> {
    let (registers, memory) = (tracee.registers().ok()?, tracee.memory().ok()?);
    let maps = fs::read_to_string(format!("/proc/{}/maps", tracee.pid)).ok()?;
    let mappings = mappings(&maps);
    let mut read = |address| {
        let mut word = [0; 8];
        memory.read_exact_at(&mut word, address).map(|()| u64::from_le_bytes(word)).map_err(drop)
    };
    let mapping_of = |address: u64| mappings.iter().find(|mapping| mapping.range.contains(&address));
    let mut address = FrameAddress::from_instruction_pointer(registers.rip);
    let mut state = UnwindRegsX86_64::new(registers.rip, registers.rsp, registers.rbp);
    // After a call through a wild pointer, the caller's address is on top of the stack.
    if mapping_of(registers.rip).is_none() {
        address = FrameAddress::from_return_address(read(registers.rsp).ok()?)?;
        state = UnwindRegsX86_64::new(address.address(), registers.rsp + 8, registers.rbp);
    }
    let (mut frames, mut cache) = (Vec::new(), CacheX86_64::new());
    while frames.len() < Frame::MOST
        && let Some(mapping) = mapping_of(address.address_for_lookup())
        && let Some(image) = Image::of(mapping)
    {
        let offset = address.address_for_lookup() - mapping.range.start;
        let file = mapping.path.rsplit('/').next().unwrap_or_default().to_owned();
        frames.push(Frame {
            function: image.function_at(image.sections.base_svma + offset),
            file,
            offset: Some(offset),
        });
        let mut unwinder = UnwinderX86_64::<Arc<[u8]>>::new();
        unwinder.add_module(Module::new(
            String::new(),
            mapping.range.clone(),
            mapping.range.start,
            image.sections.clone(),
        ));
        let caller = unwinder.unwind_frame(address, &mut state, &mut cache, &mut read).ok().flatten();
        let Some(caller) = caller.and_then(FrameAddress::from_return_address) else { break };
        address = caller;
    }
    Some(frames)
}

/// Where one file lies in a process.
struct Mapping<'a> {
    range: Range<u64>,
    inode: &'a str,
    path: &'a str,
}

/// The files in the text of `/proc/PID/maps`, each with its segments joined.
fn mappings(maps: &str) -> Vec<Mapping<'_>> {
    fn parse(line: &str) -> Option<Mapping<'_>> {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        Some(Mapping { range, inode: line.split(' ').nth(4)?, path: &line[line.find('/')?..] })
    }
    let mut mappings: Vec<Mapping> = Vec::new();
    for mapping in maps.lines().filter_map(parse) {
        match mappings.last_mut() {
            Some(last) if last.path == mapping.path => last.range.end = mapping.range.end,
            _ => mappings.push(mapping),
        }
    }
    mappings
}

/// What an executable or library says of its functions.
struct Image {
    sections: ExplicitModuleSectionInfo<Arc<[u8]>>,
    /// By address, with their mangled names.
    functions: Vec<(Range<u64>, Box<str>)>,
}

impl Image {
    /// Each file is read once, since a compiler's symbols are many megabytes.
    fn of(mapping: &Mapping) -> Option<Arc<Image>> {
        static IMAGES: LazyLock<Mutex<HashMap<String, Option<Arc<Image>>>>> = LazyLock::new(Mutex::default);
        let mut images = IMAGES.lock().unwrap_or_else(PoisonError::into_inner);
        let key = format!("{} {}", mapping.inode, mapping.path);
        images.entry(key).or_insert_with(|| Image::read(mapping.path).map(Arc::new)).clone()
    }

    fn read(path: &str) -> Option<Image> {
        let cache = ReadCache::new(File::open(path).ok()?);
        let file = object::File::parse(&cache).ok()?;
        let range = |name| file.section_by_name(name).map(|it| it.address()..it.address() + it.size());
        let data = |name| file.section_by_name(name).and_then(|it| it.data().ok()).map(Arc::from);
        let sections = ExplicitModuleSectionInfo {
            base_svma: file.segments().next().map_or(0, |first| first.address().saturating_sub(first.file_range().0)),
            text_svma: range(".text"),
            got_svma: range(".got"),
            eh_frame_svma: range(".eh_frame"),
            eh_frame: data(".eh_frame"),
            eh_frame_hdr_svma: range(".eh_frame_hdr"),
            eh_frame_hdr: data(".eh_frame_hdr"),
            ..ExplicitModuleSectionInfo::default()
        };
        let code =
            file.symbols().chain(file.dynamic_symbols()).filter(|it| it.kind() == SymbolKind::Text && it.size() > 0);
        let mut functions: Vec<(Range<u64>, Box<str>)> =
            code.filter_map(|it| Some((it.address()..it.address() + it.size(), it.name().ok()?.into()))).collect();
        functions.sort_by(|a, b| (a.0.start, &a.1).cmp(&(b.0.start, &b.1)));
        Some(Image { sections, functions })
    }

    fn function_at(&self, address: u64) -> Option<String> {
        let after = self.functions.partition_point(|(range, _)| range.start <= address);
        let (_, name) = self.functions[..after].last().filter(|(range, _)| range.contains(&address))?;
        let rust = rustc_demangle::try_demangle(name).ok().map(|name| format!("{name:#}"));
        let cpp = || cpp_demangle::Symbol::new(name.as_bytes()).ok()?.demangle().ok();
        Some(rust.or_else(cpp).unwrap_or_else(|| name.to_string()))
    }
}
