//! Loads files into a graph.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use yanus_graph::bulk::{Input, Sink};
pub use yanus_graph::bulk::{LoadError, LoadOptions, Loaded, Phase, Progress};
use yanus_graph_io::csv;
use yanus_kv_spi::BoxError;

use crate::{Error, Graph};

const ROWS_PER_REPORT: usize = 4096;

impl Graph {
    /// Adds the vertices and edges in files of the Gremlin CSV format: all of them, or after any error none.
    ///
    /// Files may come in any order, and a directory stands for the `.csv` files in it. Queries are refused while the
    /// load writes.
    ///
    /// ```no_run
    /// # async fn load(graph: yanus::Graph) -> Result<(), yanus::Error> {
    /// let loaded = graph.load_csv(["nodes.csv", "edges.csv"], yanus::LoadOptions::default()).await?;
    /// println!("{} vertices", loaded.vertices);
    /// # Ok(()) }
    /// ```
    pub async fn load_csv(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        options: LoadOptions,
    ) -> Result<Loaded, Error> {
        let inputs = csv_inputs(paths.into_iter().map(|path| path.as_ref().to_owned()).collect(), &options).await?;
        Ok(self.inner.load(inputs, options).await?)
    }
}

/// Opens each file and reads its header, so that a wrong path is noticed before any long work.
pub(crate) async fn csv_inputs(paths: Vec<PathBuf>, options: &LoadOptions) -> Result<Vec<Input>, LoadError> {
    let options = options.clone();
    tokio::task::spawn_blocking(move || survey(&paths, &options)).await.map_err(|_| LoadError::Stopped)?
}

fn survey(paths: &[PathBuf], options: &LoadOptions) -> Result<Vec<Input>, LoadError> {
    let mut files = Vec::new();
    for path in paths {
        for path in files_at(path).map_err(|cause| unreadable(path, cause))? {
            files.push(CsvFile::inspect(&path, &options.temp_dir).map_err(|cause| unreadable(&path, cause))?);
        }
    }
    // An edge's ends are found more cheaply among vertices that came before it.
    files.sort_by_key(|file| file.holds_edges);
    let (total, mut next_start) = (files.iter().map(|file| file.bytes).sum(), 0);
    let into_input = |file: CsvFile| {
        let (start, report) = (next_start, options.progress.clone());
        next_start += file.bytes;
        Input::new(file.path.display().to_string(), move |sink| {
            let file = file.copy.map_or_else(|| File::open(file.path), Ok)?;
            let progress = || {
                let done = start + (&file).stream_position().unwrap_or(0);
                report(Progress { phase: Phase::Reading, done, total });
            };
            read_csv(&file, sink, progress)
        })
    };
    Ok(files.into_iter().map(into_input).collect())
}

pub(crate) fn read_csv(input: impl Read + Seek, sink: &mut Sink, progress: impl Fn()) -> Result<(), BoxError> {
    for (count, row) in csv::Reader::open(input)?.with_vectors(|key| sink.takes_vectors(key)).enumerate() {
        let (line, element) = row?;
        sink.push(line, &element)?;
        if count % ROWS_PER_REPORT == 0 {
            progress();
        }
    }
    progress();
    Ok(())
}

struct CsvFile {
    path: PathBuf,
    /// What came through a pipe, which cannot be read twice. Other files are opened again in their turn.
    copy: Option<File>,
    bytes: u64,
    holds_edges: bool,
}

impl CsvFile {
    fn inspect(path: &Path, temp_dir: &Path) -> Result<Self, BoxError> {
        let mut file = File::open(path)?;
        let is_stream = !file.metadata()?.is_file();
        if is_stream {
            let mut copy = tempfile::tempfile_in(temp_dir).map_err(LoadError::Temporary)?;
            io::copy(&mut file, &mut copy)?;
            file = copy;
            file.rewind()?;
        }
        let (bytes, holds_edges) = (file.metadata()?.len(), csv::holds_edges(&file)?);
        file.rewind()?;
        Ok(Self { path: path.to_owned(), copy: is_stream.then_some(file), bytes, holds_edges })
    }
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>, BoxError> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    paths.retain(|path| !is_hidden(path) && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv")));
    paths.sort();
    if paths.is_empty() { Err("the directory has no .csv file".into()) } else { Ok(paths) }
}

fn unreadable(path: &Path, cause: BoxError) -> LoadError {
    LoadError::Input { file: path.display().to_string(), cause }
}
