//! Kernels: WGSL files that read `src`, write `dst` and name their own group counts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use naga::{AddressSpace, ShaderStage, StorageAccess, valid};

use super::{Scale, Slice, scramble};

macro_rules! embed {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../kernels/", $name, ".wgsl")))),*] };
}

/// The names and text of the six kernels that the headline figure is for.
pub const SAMPLES: &[(&str, &str)] = embed!("matmul" "blur" "nbody" "mandelbrot" "reduce" "stream");
/// Kernels in other styles.
pub const OTHERS: &[(&str, &str)] = embed!(
    "attention" "bitonic" "conv" "fft" "histogram" "layernorm" "raymarch"
    "scan" "search" "sha1" "softmax" "spmv" "transpose"
);

const MAX_GROUPS: u32 = 65_535;

/// One dispatch of the entry point `main`.
pub struct Kernel {
    pub name: String,
    pub source: String,
    pub groups: [u32; 3],
    /// The size of `src` and of `dst`.
    pub bytes: u64,
    /// Those of `src` (0) and `dst` (1) that it uses.
    bindings: Vec<u32>,
}

impl Kernel {
    /// Reads kernels, each named for its file's stem.
    pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut kernels: Vec<Self> = Vec::new();
        for path in paths {
            let kernel = Self::read(path).with_context(|| format!("kernel {}", path.display()))?;
            ensure!(
                kernels.iter().all(|other| other.name != kernel.name),
                "two kernels are named `{}`",
                kernel.name
            );
            kernels.push(kernel);
        }
        Ok(kernels)
    }

    fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8(std::fs::read(path)?).ok().context("it is not UTF-8 text")?;
        Self::parse(&path.file_stem().unwrap_or_default().to_string_lossy(), &text)
    }

    pub(super) fn parse(name: &str, text: &str) -> Result<Self> {
        // Plain wgpu refuses both of these, and has subgroups without the directive.
        let source = text.trim_start_matches('\u{feff}').replace("enable subgroups;", "");
        Ok(Self {
            name: name.into(),
            groups: groups(&source)?,
            bytes: 256 << 20,
            bindings: bindings(&source)?,
            source,
        })
    }

    pub(super) fn scaled(self, scale: Scale) -> Self {
        match scale {
            Scale::Full => self,
            Scale::Smoke => {
                Self { groups: self.groups.map(|count| count.min(4)), bytes: 4 << 20, ..self }
            }
        }
    }

    /// Its bindings, with `src` as buffer 0 and `dst` as buffer 1.
    pub fn set(&self) -> Vec<Slice> {
        self.bindings
            .iter()
            .map(|&binding| Slice::new(binding, binding as usize, self.bytes).untyped())
            .collect()
    }

    /// The contents of `src`: whole numbers from 0 to 7, as `f32`.
    pub fn input(words: usize) -> Vec<u32> {
        (0..words).map(|index| ((scramble(index) >> 29) as f32).to_bits()).collect()
    }
}

fn groups(source: &str) -> Result<[u32; 3]> {
    let line = source
        .lines()
        .find_map(|line| line.trim().strip_prefix("//")?.trim().strip_prefix("groups:"));
    let line = line.context("it has no `// groups: X Y` line")?;
    let count = |word: &str| word.parse().ok().filter(|count| (1..=MAX_GROUPS).contains(count));
    match line.split_whitespace().map(count).collect::<Vec<_>>()[..] {
        [Some(x), Some(y)] => Ok([x, y, 1]),
        _ => Err(anyhow!("`// groups:{line}` must give two counts from 1 to {MAX_GROUPS}")),
    }
}

fn bindings(source: &str) -> Result<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| anyhow!(error.emit_to_string(source)))?;
    let info = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all())
        .validate(&module)
        .map_err(|error| anyhow!(error.emit_to_string(source)))?;
    let is_main =
        |entry: &naga::EntryPoint| entry.name == "main" && entry.stage == ShaderStage::Compute;
    let main = module
        .entry_points
        .iter()
        .position(is_main)
        .context("it has no compute entry point `main`")?;

    let mut bindings = Vec::new();
    for (handle, global) in module.global_variables.iter() {
        let Some(at) =
            global.binding.as_ref().filter(|_| !info.get_entry_point(main)[handle].is_empty())
        else {
            continue;
        };
        let fits = match global.space {
            AddressSpace::Storage { access } => {
                at.binding == u32::from(access.contains(StorageAccess::STORE))
            }
            _ => false,
        };
        ensure!(
            fits && at.group == 0,
            "`{}` is neither `src` (group 0, binding 0, storage, read) nor `dst` (group 0, binding 1, storage, read_write)",
            global.name.as_deref().unwrap_or_default(),
        );
        bindings.push(at.binding);
    }
    ensure!(bindings.contains(&1), "`main` does not use `dst`, so there is no result to compare");
    Ok(bindings)
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: &str = include_str!("../../kernels/stream.wgsl");

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let text = format!("\u{feff}{}", STREAM.split_once('\n').unwrap().1.replace('\n', "\r\n"));
        let kernel = Kernel::parse("stream", &text).unwrap();
        assert_eq!((kernel.groups, kernel.bindings), ([512, 512, 1], vec![0, 1]));
    }

    #[test]
    fn a_kernel_need_not_read_src() {
        assert_eq!(Kernel::parse("fill", &STREAM.replace("src[i]", "3.0")).unwrap().bindings, [1]);
    }

    #[test]
    fn a_bad_file_says_what_is_wrong() {
        for (old, new, message) in [
            ("// groups: 512 512", "", "no `// groups: X Y` line"),
            ("512 512", "512", "two counts"),
            ("512 512", "0 1", "two counts"),
            ("512 512", "65536 1", "two counts"),
            ("512 512", "512 many", "two counts"),
            ("fn main", "fn other", "no compute entry point `main`"),
            ("src[i]", "missing[i]", "missing"),
            ("@binding(0)", "@binding(2)", "`src` is neither"),
            ("read> src", "read_write> src", "`src` is neither"),
            ("if i < arrayLength(&dst) { dst[i] =", "{ _ =", "does not use `dst`"),
        ] {
            let error =
                Kernel::parse("bad", &STREAM.replace(old, new)).err().expect(message).to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn every_file_in_the_folder_is_built_in() {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels")).unwrap();
        assert_eq!(files.count(), SAMPLES.len() + OTHERS.len());
    }
}
