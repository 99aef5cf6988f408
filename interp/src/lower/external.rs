//! Calls of functions that have no body, and of inline assembly. Such a callee may do whatever its attributes allow.

use passproof_ir::{Access, Attribute, Contents, List, MemoryEffects, Note, Place, Value};

use super::call::Values;
use super::conduct::{Conduct, Sources, attribute, everywhere, initialized_ranges};
use super::instruction::Operation;
use super::opaque::Operands;
use super::port::BUFFER_SIZE;
use super::{Lowering, Result, Role, unsupported};
use crate::interface::Key;
use crate::program::{Callee, Captures, Exit, Opaque, Preset, Promises, Span, Ub};

/// Intrinsics that do nothing when they run.
const IDLE: [&str; 5] = ["dbg.", "donothing", "pseudoprobe", "experimental.convergence.", "fake.use"];

/// The functions of C and POSIX that LLVM folds or rewrites by their meaning.
const C_LIBRARY: &str = "abs labs llabs ffs ffsl ffsll fls flsl flsll isdigit isascii toascii atoi atol atoll atof bcmp bcopy bzero \
    malloc calloc realloc reallocf free aligned_alloc memalign posix_memalign valloc printf fprintf sprintf snprintf vprintf vfprintf \
    vsprintf vsnprintf iprintf siprintf fiprintf puts putchar fputs fputc fwrite fread exit _Exit abort htonl htons ntohl ntohs \
    memcpy memccpy mempcpy memmove memset memset_pattern16 memcmp memchr memrchr stpcpy stpncpy strcpy strncpy strlcpy strcat strncat \
    strlcat strcmp strncmp strcasecmp strncasecmp strcoll strchr strrchr strlen strnlen strspn strcspn strpbrk strstr strdup strndup \
    strtod strtof strtol strtold strtoll strtoul strtoull wcslen nan nanf nanl memset_pattern4 memset_pattern8 pvalloc \
    reallocarray vec_malloc vec_calloc vec_realloc vec_free strxfrm atexit fputc_unlocked fputs_unlocked putc putc_unlocked \
    putchar_unlocked perror";
/// Those that it only knows to leave some of their arguments alone.
const C_FILES: &str = "access chmod chown clearerr closedir ctermid fclose fdopen feof ferror fflush fgetc fgetpos fgets fileno flockfile \
    fopen fopen64 fscanf fseek fseeko fsetpos fstat ftell ftello funlockfile getc getenv getpwnam gets gettimeofday lchown lstat mkdir \
    mktime open open64 opendir pclose popen pread pwrite read readlink realpath remove rename rewind rmdir scanf setbuf setvbuf sscanf \
    stat statvfs strtok strtok_r system times uname ungetc unlink unsetenv utime utimes vfscanf vscanf vsscanf write";
/// The same for those that take a float, without the suffix that names its type.
const C_MATHS: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmaximum_num fminimum_num fmod \
    frexp hypot ilogb ldexp log log10 log1p log2 logb modf nearbyint nextafter nexttoward pow remainder remquo rint lrint llrint \
    round lround llround roundeven scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// Whether compilers know what the function of this name does. C and C++ reserve the prefixes for them.
fn has_known_meaning(name: &str, first_operand: Contents, takes_pointer: bool) -> bool {
    let stem = name.strip_suffix(['f', 'l']).unwrap_or(name);
    ["llvm.", "dx.", "__", "_Zn", "_Zd"].iter().any(|prefix| name.starts_with(prefix))
        || C_LIBRARY.split_whitespace().any(|known| known == name)
        || takes_pointer && C_FILES.split_whitespace().any(|known| known == name)
        || first_operand.contains(Contents::FLOAT)
            && C_MATHS.split_whitespace().any(|known| known == name || known == stem)
}

impl Lowering<'_> {
    /// `declared` holds the attributes of the declaration, if there is one.
    pub(super) fn call_external(&mut self, name: &str, declared: List<Note>, call: Operation) -> Result<Span> {
        self.call_outside(name, declared, call, false)
    }

    /// What a call does whose type is not that of the declaration depends on the target, and a compiler may mend it.
    pub(super) fn call_mistyped(&mut self, name: &str, call: Operation) -> Result<Span> {
        let condition = self.code.constant(1, 1);
        self.code.emit(crate::program::Step::Doubt { condition, is_followed: true });
        self.call_outside(&format!("{name}, as another type"), List::default(), call, true)
    }

    fn call_outside(&mut self, name: &str, declared: List<Note>, call: Operation, is_mistyped: bool) -> Result<Span> {
        let (module, ty, lists) = (self.module, call.data.ty, [declared, call.data.notes]);
        let intrinsic = name.strip_prefix("llvm.");
        if let (Some("experimental.noalias.scope.decl"), Some(list)) =
            (intrinsic, call.operands.first().and_then(|it| it.constant()))
        {
            if let &[Value::Note(list)] = module.consts.operands(list) {
                self.declare_scopes(list);
            }
            return Ok(Span::default());
        }
        if intrinsic == Some("sideeffect") {
            self.mark(crate::program::Obligation::Demand, "`llvm.sideeffect`", &[]);
            return Ok(Span::default());
        }
        if intrinsic.is_some_and(|name| IDLE.iter().any(|idle| name.starts_with(idle))) {
            return self.uniform(ty, Preset::Bits(0));
        }
        let says = |place, name| lists.iter().find_map(|&notes| attribute(module, notes, place, name));
        let mut contents = call.operands.iter().map(|&operand| module.types.contents(self.type_of(operand)));
        let first = contents.clone().next().unwrap_or(Contents::empty());
        let is_known = has_known_meaning(name, first, contents.any(|it| it.contains(Contents::POINTER)))
            && (intrinsic.is_some()
                || says(Place::Function, "nobuiltin").is_none()
                || says(Place::Function, "builtin").is_some());
        let is_trap = matches!(intrinsic, Some("trap" | "ubsantrap"));
        let made_up = is_known && !is_trap || self.has_target_meaning(name) || is_mistyped;
        if let (true, "free", &[pointer]) = (is_known, name, call.operands)
            && [Sources::LOCAL, Sources::GLOBAL].contains(&self.sources(pointer))
        {
            self.forbid(Ub::BadFree);
        }
        let mut conduct = Conduct::stated(module, &lists, call.args.len());
        if is_trap {
            conduct.promises |= Promises::NO_RETURN | Promises::NO_UNWIND;
            conduct.memory = MemoryEffects { inaccessible: Access::WRITE, ..everywhere(Access::empty()) };
        }
        if name.starts_with("dx.") {
            conduct.promises |= Promises::WILL_RETURN;
        }
        // These only mark where memory stays as it is, so they see it, and the pointer that pairs them means nothing.
        let marks_invariant = name.starts_with("llvm.invariant.");
        if marks_invariant {
            self.interface.has_unchecked_aliasing = true;
            conduct.params.iter_mut().for_each(|param| param.access &= Access::READ);
        }
        let args: Values = (0..)
            .zip(call.args)
            .map(|(index, &arg)| self.with_attributes(declared, Place::Param(index), arg))
            .collect();
        if !made_up && !is_trap {
            self.check_external(name, &conduct, declared, Operation { args: &args, ..call });
        }
        let (mut operands, mut full_name) = (Operands::new(), format!("@{name}"));
        for (index, (&operand, &arg)) in call.operands.iter().zip(&args).enumerate() {
            let (place, used) = (Place::Param(index as u32), conduct.params[index]);
            let by_value =
                |(attribute, _)| if let Attribute::ByVal(ty) = attribute { Some(module.types.size(ty)) } else { None };
            let copied = lists.iter().flat_map(|&notes| module.notes.attributes(notes, place)).find_map(by_value);
            if let Some(size) = copied {
                self.assume_attribute(Attribute::Dereferenceable(size), arg);
            }
            let ranges = &mut self.code.program.ranges;
            let start = ranges.len();
            ranges.extend(says(place, "initializes").map(initialized_ranges).unwrap_or_default());
            let initialized = Span::since(start, ranges);
            for mut leaf in
                self.operands(self.type_of(operand), arg, if copied.is_some() { Access::READ } else { used.access })
            {
                let is_kept = leaf.value.object.is_some() && copied.is_none();
                (leaf.captures, leaf.copied, leaf.initialized) =
                    (if is_kept { used.captures } else { Captures::empty() }, copied, initialized);
                operands.push(leaf);
            }
            // A rounding mode or the name of a register is part of what the call means.
            if let Some(constant) =
                operand.constant().filter(|&it| module.consts[it].kind == passproof_ir::ConstKind::Metadata)
            {
                full_name += &super::claims::operands_text(module, module.consts.operands(constant));
            }
        }
        let callee = Callee {
            promises: conduct.promises,
            hidden: conduct.memory.inaccessible,
            is_intrinsic: intrinsic.is_some(),
        };
        let active_set = says(Place::Function, "convergent").is_some().then(|| self.active_set());
        let mut opaque =
            Opaque { reach: conduct.memory.other, callee: Some(callee), active_set, made_up, ..Opaque::PURE };
        opaque.classify_call();
        if marks_invariant {
            opaque.event = Some(crate::program::Event::Optional);
        }
        let returned = (0..args.len()).find(|&index| says(Place::Param(index as u32), "returned").is_some());
        if returned.is_some_and(|index| args[index].len() != module.types.leaf_count(ty) as usize) {
            return unsupported("a `returned` argument with other lanes than the result");
        }
        let gives_pointer =
            module.types.contents(ty).contains(Contents::POINTER) && !name.starts_with("dx.") && returned.is_none();
        let result = if !gives_pointer {
            self.opaque_value(&full_name, opaque, &operands, ty)?
        } else if marks_invariant {
            self.emit_opaque(&full_name, opaque, &operands, &[]);
            self.uniform(ty, crate::program::Preset::Bits(0))?
        } else if made_up
            || says(Place::Return, "noalias").is_some()
            || ["allocsize", "allockind"].into_iter().any(|name| says(Place::Function, name).is_some())
        {
            return unsupported(format!("the pointer that @{name} returns"));
        } else {
            let (port, _) = self.buffer(Key::Returned, 0, BUFFER_SIZE, 64)?;
            self.interface[port].space = module.types.space(ty).unwrap_or_default();
            let result = self.fresh(ty)?;
            self.emit_opaque(&full_name, opaque, &operands, &self.operands(ty, result, Access::empty()));
            result
        };
        if conduct.promises.contains(Promises::NO_RETURN) {
            self.discard()?;
            self.close_block(Exit::Halt);
        } else if !made_up
            && !opaque.is_ordered()
            && !conduct.promises.contains(Promises::WILL_RETURN)
            && self.role == Role::Before
        {
            // Such a call may be dropped from a function that has to make progress.
            self.excuse_last_call();
        }
        Ok(self.with_attributes(declared, Place::Return, returned.map_or(result, |index| args[index])))
    }

    /// A call that only reads and may not return does nothing but wait, which a function that must make progress cannot do.
    fn excuse_last_call(&mut self) {
        let Some(function) = self.function else { return };
        if ["mustprogress", "willreturn"]
            .iter()
            .any(|name| attribute(self.module, function.notes, Place::Function, name).is_some())
        {
            let program = &mut *self.code.program;
            if let Some(opaque @ Opaque { callee: Some(_), .. }) = program.opaques.last_mut() {
                opaque.event = Some(crate::program::Event::Unordered(crate::program::Obligation::Promise));
            }
        }
    }

    /// Holds the caller to its promises, which a callee that may do anything breaks, and records those of the call itself.
    fn check_external(&mut self, name: &str, conduct: &Conduct, declared: List<Note>, call: Operation) {
        if !call.data.notes.is_empty() {
            for text in conduct.promises_beyond(&Conduct::stated(self.module, &[declared], call.args.len())) {
                self.mark(crate::program::Obligation::Promise, &format!("at a call of @{name}: {text}"), &[]);
            }
        }
        let Some(stated) = self.tables.body.stated.clone().filter(|_| self.role != Role::Before) else { return };
        // The other promises are about things that no test runs into.
        let promises = conduct.promises | (Promises::all() - Promises::WILL_RETURN - Promises::NO_UNWIND);
        let shown = Conduct {
            memory: MemoryEffects { arguments: Access::empty(), ..conduct.memory },
            promises,
            params: Default::default(),
        };
        stated.function_promises_beyond(&shown).for_each(|text| self.possible_breach(text));
        for (&operand, used) in call.operands.iter().zip(&conduct.params) {
            let used = super::conduct::PointerUse { captures: used.captures - Captures::RETURNED, ..*used };
            self.promises_against(operand, used).iter().for_each(|text| self.possible_breach(text));
        }
    }
}
