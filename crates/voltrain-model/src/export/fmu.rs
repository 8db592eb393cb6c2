//! The FMU export: FMI 2.0 co-simulation around the C export.

use std::collections::HashSet;
use std::env::consts::DLL_EXTENSION;
use std::io::{self, Cursor, Write};
use std::process::Command;
use std::{env, fs};

use html_escape::encode_double_quoted_attribute;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{DEFAULT_C_PREFIX, Precision};
use crate::{Error, Figure, FileError, Model, Result};

/// The FMI functions, for the macros that [`Model::to_fmu`] puts before them.
const INTERFACE: &str = include_str!("fmu.c");

/// How an FMU is made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FmuOptions {
    /// The name of the model and of its binary. It must be a C name.
    pub name: String,
    /// Of the arithmetic. FMI's own numbers are always doubles.
    pub precision: Precision,
    /// Leaves out the binary, for a tool that compiles the sources itself.
    pub sources_only: bool,
}

impl Default for FmuOptions {
    fn default() -> Self {
        Self { name: DEFAULT_C_PREFIX.into(), precision: Precision::Double, sources_only: false }
    }
}

impl Model {
    /// The mean of the model as the contents of an FMU file, for FMI 2.0 co-simulation. A step of the sample time is one
    /// sample; without a sample rate, that is a second.
    ///
    /// It holds its sources, and a binary for this platform from the C compiler `cc`, or the one in the variable `CC`.
    pub fn to_fmu(&self, options: &FmuOptions) -> Result<Vec<u8>> {
        let name = &options.name;
        let model = self.to_c_in(name, options.precision)?;
        let sample_time = self.summary.sample_rate.map_or(1.0, f64::recip);
        let guid = format!("{{voltrain-{:08x}}}", crc32fast::hash(model.as_bytes()));
        let upper = name.to_ascii_uppercase();
        let starts = self.operating_point().iter().map(|level| format!("{level:e}")).collect::<Vec<_>>().join(", ");
        let source = format!(
            "{model}
#define FMU_MODEL(part) {name}_##part
#define FMU_SIGNALS ({upper}_INPUTS + {upper}_OUTPUTS)
#define FMU_FIRST_OUTPUT {upper}_INPUTS
#define FMU_NUMBER {}
#define FMU_STARTS {starts}
#define FMU_SECONDS {sample_time:e}
#define FMU_GUID \"{guid}\"

{INTERFACE}",
            options.precision.name()
        );
        let mut files = vec![("modelDescription.xml".into(), self.fmu_description(name, &guid, sample_time).into())];
        if !options.sources_only {
            files.push((format!("binaries/{}/{name}.{DLL_EXTENSION}", platform()), compile(&source)?));
        }
        files.push((format!("sources/{name}.c"), source.into()));
        Ok(archive(&files).map_err(|source| FileError::Io { action: "pack", path: name.into(), source })?)
    }

    fn fmu_description(&self, name: &str, guid: &str, sample_time: f64) -> String {
        let mut names = Names::default();
        let mut variables = String::new();
        for (reference, (input, start)) in self.inputs.iter().zip(self.operating_point()).enumerate() {
            variables += &format!(
                r#"    <ScalarVariable name="{}" valueReference="{reference}" causality="input" description="Trained from {} to {}">
      <Real start="{start:?}"/>
    </ScalarVariable>
"#,
                names.unique(&input.name, "_in"),
                Figure(input.min),
                Figure(input.max),
            );
        }
        let mut outputs = String::new();
        let mut initial = String::new();
        for (reference, output) in (self.inputs.len()..).zip(&self.outputs) {
            variables += &format!(
                r#"    <ScalarVariable name="{}" valueReference="{reference}" causality="output" initial="calculated">
      <Real/>
    </ScalarVariable>
"#,
                names.unique(&output.name, "_out"),
            );
            // An output changes only in a step, so a loop around the unit is not algebraic.
            outputs += &format!("      <Unknown index=\"{}\" dependencies=\"\"/>\n", reference + 1);
            initial += &format!("      <Unknown index=\"{}\"/>\n", reference + 1);
        }
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="{name}" guid="{guid}" generationTool="voltrain {version}"
    description="{title}; one sample every {sample_time:?} s, with a latency of {latency} samples"
    variableNamingConvention="flat" numberOfEventIndicators="0">
  <CoSimulation modelIdentifier="{name}" canHandleVariableCommunicationStepSize="true" canGetAndSetFMUstate="true"
      canSerializeFMUstate="true" canNotUseMemoryManagementFunctions="true">
    <SourceFiles>
      <File name="{name}.c"/>
    </SourceFiles>
  </CoSimulation>
  <DefaultExperiment startTime="0" stopTime="{stop:?}" stepSize="{sample_time:?}"/>
  <ModelVariables>
{variables}  </ModelVariables>
  <ModelStructure>
    <Outputs>
{outputs}    </Outputs>
    <InitialUnknowns>
{initial}    </InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
"#,
            version = env!("CARGO_PKG_VERSION"),
            title = self.title(),
            latency = self.lead,
            stop = 1000.0 * sample_time,
        )
    }
}

/// The names of the variables so far. An output may have the name of an input, as in a model of two WAV files.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    /// As the value of an attribute. XML cannot hold control characters at all.
    fn unique(&mut self, name: &str, suffix: &str) -> String {
        let mut name = name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        while name.is_empty() || !self.0.insert(name.clone()) {
            name += suffix;
        }
        encode_double_quoted_attribute(&name).into_owned()
    }
}

/// FMI 2.0's name for this platform.
fn platform() -> String {
    let system = match env::consts::OS {
        "windows" => "win",
        "macos" => "darwin",
        other => other,
    };
    format!("{system}{}", usize::BITS)
}

fn compile(source: &str) -> Result<Vec<u8>> {
    let compiler = env::var("CC").ok().filter(|named| !named.trim().is_empty()).unwrap_or("cc".into());
    let failed = |cause: String| Error::Compiler { compiler: compiler.clone(), cause };
    let no_room = |error: io::Error| failed(format!("has no folder to work in ({error})"));
    let folder = tempfile::tempdir().map_err(no_room)?;
    let code = folder.path().join("unit.c");
    let binary = code.with_extension(DLL_EXTENSION);
    fs::write(&code, source).map_err(no_room)?;
    // As in make, the variable may hold flags too.
    let mut words = compiler.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command
        .args(words)
        .args(["-std=c99", "-O2", "-shared", "-fPIC", "-fvisibility=hidden"])
        .arg(&code)
        .arg("-o")
        .arg(&binary);
    let done = command.output().map_err(|error| failed(format!("cannot be run ({error})")))?;
    if !done.status.success() {
        let said = String::from_utf8_lossy(&done.stderr);
        return Err(failed(format!("failed ({})", said.lines().next().map_or(done.status.to_string(), String::from))));
    }
    fs::read(binary).map_err(|error| failed(format!("made no binary ({error})")))
}

fn archive(files: &[(String, Vec<u8>)]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated))?;
        zip.write_all(content)?;
    }
    Ok(zip.finish()?.into_inner())
}
