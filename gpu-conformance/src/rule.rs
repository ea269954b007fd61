//! Cases that prove one error variant: refused with that very variant on one side of its boundary,
//! and accepted on the other.

use std::{cell::Cell, fmt::Debug};

use gpu_core::{Error, Result};

use crate::check::{Outcome, check, failure};

/// Adds each `fn(&Gpu, &Rule) -> Outcome`, as the proof of the variant that has its name.
macro_rules! rules {
    ($suite:ident, $errors:ident: $($function:ident),+ $(,)?) => {
        $($crate::rule::rule!($suite, $errors: $function);)+
    };
}
pub(crate) use rules;

/// One of [`rules!`], which returns the case.
macro_rules! rule {
    ($suite:ident, $errors:ident: $function:ident) => {{
        let id = (stringify!($errors), stringify!($function));
        let case = $suite.add($crate::case::path(module_path!(), id.1), move |gpu| {
            $crate::rule::Rule::prove(id, |rule| $function(gpu, rule))
        });
        case.rule = Some(id);
        case
    }};
}
pub(crate) use rule;

type Id = (&'static str, &'static str);

/// Declares the enums under [`Error`].
macro_rules! areas {
    ($($area:ident($errors:ident)),+ $(,)?) => {
        fn id_of(error: &Error) -> Option<Id> {
            match error {
                $(Error::$area(error) => Some((stringify!($errors), error.into())),)+
                _ => None,
            }
        }

        #[cfg(test)]
        const AREAS: &[(&str, &str, &[&str])] = &[$((
            stringify!($area),
            stringify!($errors),
            <gpu_core::$errors as strum::VariantNames>::VARIANTS,
        )),+];
    };
}

areas! {
    Device(DeviceError),
    Buffer(BufferError),
    Texture(TextureError),
    Copy(CopyError),
    Shader(ShaderError),
    Layout(LayoutError),
    Pipeline(PipelineError),
    Binding(BindingError),
    Command(CommandError),
    RenderPipeline(RenderPipelineError),
    Attachment(AttachmentError),
    RenderPass(RenderPassError),
    Query(QueryError),
    Surface(SurfaceError),
}

/// The rule under test. Its case fails unless it has seen both an acceptance and a refusal.
pub struct Rule {
    id: Id,
    accepted: Cell<bool>,
    refused: Cell<bool>,
}

impl Rule {
    pub fn prove(id: Id, body: impl FnOnce(&Self) -> Outcome) -> Outcome {
        let rule = Self { id, accepted: false.into(), refused: false.into() };
        body(&rule)?;
        check!(rule.accepted.get(), "the case shows no call that the rule accepts");
        check!(rule.refused.get(), "the case shows no call that the rule refuses");
        Ok(())
    }

    #[track_caller]
    pub fn accepts<T>(&self, result: Result<T>) -> Outcome<T> {
        self.accepted.set(true);
        Ok(result?)
    }

    #[track_caller]
    pub fn refuses<T>(&self, result: Result<T>) -> Outcome<Error> {
        self.refused.set(true);
        self.refusal(result).map_err(failure)
    }

    /// Checks that `call` accepts each of `good` and refuses each of `bad`. Returns the first error.
    #[track_caller]
    pub fn divides<I: Debug, T>(
        &self,
        good: impl IntoIterator<Item = I>,
        bad: impl IntoIterator<Item = I>,
        mut call: impl FnMut(I) -> Result<T>,
    ) -> Outcome<Error> {
        let mut errors = Vec::new();
        // Refusals go first, so that the rest shows that they left everything usable.
        for input in bad {
            let shown = format!("{input:?}");
            match self.refusal(call(input)) {
                Ok(error) => errors.push(error),
                Err(wrong) => return Err(failure(format!("for {shown}:\n{wrong}"))),
            }
        }
        for input in good {
            let shown = format!("{input:?}");
            if let Err(error) = call(input) {
                return Err(failure(format!("for {shown}: unexpected error: {error}")));
            }
            self.accepted.set(true);
        }
        check!(!errors.is_empty(), "there is no bad input");
        self.refused.set(true);
        Ok(errors.swap_remove(0))
    }

    fn refusal<T>(&self, result: Result<T>) -> Result<Error, String> {
        let actual = match result {
            Err(error) if id_of(&error) == Some(self.id) => return Ok(error),
            Err(error) => format!("{:?}: {error}", id_of(&error).unwrap_or_default()),
            Ok(_) => "success".into(),
        };
        Err(format!("expected {:?}\n  actual {actual}", self.id))
    }
}

#[cfg(test)]
mod tests {
    use gpu_core::DeviceError;
    use strum::VariantNames;

    use super::*;

    /// Reaching these takes more memory than a test machine has, or a window: the test `present` of
    /// `gpu-dispatch` has one.
    const OUT_OF_REACH: &[Id] = &[
        ("CommandError", "encoder_full"),
        ("SurfaceError", "unavailable"),
        ("SurfaceError", "format"),
        ("SurfaceError", "present_mode"),
    ];

    #[test]
    fn every_area_of_errors_is_declared() {
        assert_eq!(AREAS.iter().map(|area| area.0).collect::<Vec<_>>(), Error::VARIANTS);
    }

    #[test]
    fn every_error_variant_has_a_case() {
        let proved: Vec<Id> = crate::cases::all().iter().filter_map(|case| case.rule).collect();
        let missing: Vec<Id> = (AREAS.iter())
            .flat_map(|&(_, errors, variants)| variants.iter().map(move |&name| (errors, name)))
            .filter(|id| !proved.contains(id))
            .collect();
        assert_eq!(missing, OUT_OF_REACH, "add a case for each with `rules!`");
    }

    #[test]
    fn a_proof_needs_both_sides_and_the_very_variant() {
        let prove = |variant, good: &[bool], bad: &[bool]| {
            let call =
                |&fits: &bool| if fits { Ok(()) } else { Err(DeviceError::OutOfMemory.into()) };
            Rule::prove(("DeviceError", variant), |rule| rule.divides(good, bad, call).map(drop))
        };
        assert!(prove("out_of_memory", &[true], &[false]).is_ok());
        assert!(prove("out_of_memory", &[], &[false]).is_err());
        assert!(prove("out_of_memory", &[true], &[]).is_err());
        assert!(prove("out_of_memory", &[true], &[true]).is_err());
        assert!(prove("lost", &[true], &[false]).is_err());
    }
}
