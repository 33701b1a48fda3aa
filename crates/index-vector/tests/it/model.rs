//! An index beside a plain map of what it should hold.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph_codec::layout::Layout;
use yanus_index_vector::*;
use yanus_kv_spi::{
    Access, Backend, BoxError, ByteRange, Cell, CountingBackend, Keys, Read, Slice, Store, Transaction,
};

pub const DIMENSION: usize = 20;
pub type Vector = Vec<f32>;
pub type Disguise = fn(CountingBackend) -> CountingBackend;

pub const LOCAL: Disguise = |backend| backend;
pub const REMOTE: Disguise = |backend| backend.remote().sharded();
pub const BACKENDS: [Disguise; 3] = [LOCAL, REMOTE, |backend| backend.remote().lock_free().short_pages(50)];

/// Small enough that a few hundred vectors make many partitions.
pub fn options() -> VectorOptions {
    VectorOptions { background: false, exact_up_to: 64, partition_size: 32, ..VectorOptions::default() }
}

pub struct Model {
    pub backend: Arc<CountingBackend>,
    pub engine: VectorEngine,
    pub index: VectorIndex,
    pub documents: BTreeMap<u64, Vec<Vector>>,
    pub random: fastrand::Rng,
}

impl Model {
    pub async fn new(disguise: Disguise, distance: Distance, options: VectorOptions) -> Self {
        let backend = disguise(CountingBackend::new(EmbeddedBackend::in_memory().await.unwrap()));
        Self::on(Arc::new(backend), VectorSpace::new(DIMENSION, distance).unwrap(), options)
    }

    /// A cosine index of this many documents, packed.
    pub async fn filled(disguise: Disguise, count: u64) -> Self {
        let mut model = Self::new(disguise, Distance::Cosine, options()).await;
        model.insert(0..count).await;
        model.settle().await;
        model
    }

    pub fn on(backend: Arc<CountingBackend>, space: VectorSpace, options: VectorOptions) -> Self {
        let engine =
            VectorEngine::new(backend.clone(), Layout { spread: backend.features().sharded }, options).unwrap();
        backend.observe(engine.observer());
        let index = engine.index(7, space).unwrap();
        Self { backend, engine, index, documents: BTreeMap::new(), random: fastrand::Rng::with_seed(1) }
    }

    /// Another server on the same store.
    pub fn peer(&self, options: VectorOptions) -> Self {
        Self { documents: self.documents.clone(), ..Self::on(self.backend.clone(), self.index.space(), options) }
    }

    /// Near one of eight centres.
    pub fn vector(&mut self) -> Vector {
        let mut centre = fastrand::Rng::with_seed(self.random.u64(..8));
        (0..self.index.space().dimension()).map(|_| centre.f32() * 2.0 + self.random.f32() - 1.5).collect()
    }

    pub async fn begin(&self, access: Access) -> Transaction {
        Transaction::begin(&*self.backend, access).await.unwrap()
    }

    pub async fn commit(&mut self, documents: Vec<Document<Vector>>) {
        let mut transaction = self.begin(Access::ReadWrite).await;
        self.index.put(&mut transaction, &documents).await.unwrap();
        transaction.commit().await.unwrap();
        self.documents.extend(documents.into_iter().map(|document| (document.number, document.items)));
        self.documents.retain(|_, vectors| !vectors.is_empty());
    }

    pub async fn insert(&mut self, numbers: Range<u64>) {
        let documents = numbers.map(|number| Document::new(number, self.vector())).collect();
        self.commit(documents).await;
    }

    pub async fn settle(&self) {
        self.index.settle().await.unwrap();
    }

    pub async fn size(&self) -> IndexSize {
        self.index.size(&mut self.begin(Access::ReadOnly).await).await.unwrap()
    }

    pub async fn search(&self, search: &Search<'_, Vector>) -> Vec<Hit> {
        self.index.search(&mut self.begin(Access::ReadOnly).await, search).await.unwrap()
    }

    pub async fn cells(&self) -> Vec<Cell> {
        let everything = Slice::new(Store::Index, Keys::Range(ByteRange::all()), ByteRange::all());
        self.begin(Access::ReadOnly).await.read_all(Read::new(vec![everything])).await.unwrap()
    }

    /// Every document that passes, best first.
    pub fn truth(&self, query: &[f32], keep: impl Fn(u64) -> bool) -> Vec<Hit> {
        let distance = self.index.space().distance();
        let best =
            |vectors: &[Vector]| vectors.iter().map(|vector| score(distance, query, vector)).fold(f64::MIN, f64::max);
        let kept = self.documents.iter().filter(|(number, _)| keep(**number));
        let mut hits: Vec<Hit> = kept.map(|(&document, vectors)| Hit { document, score: best(vectors) }).collect();
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits
    }

    /// Checks that the index holds exactly the model's documents, whether it is asked exactly or not.
    pub async fn assert_holds_all(&mut self) {
        let query = self.vector();
        for exact in [true, false] {
            let hits = self.search(&Search { exact, ..Search::new(&query, usize::MAX) }).await;
            assert_same(&hits, &self.truth(&query, |_| true));
        }
    }

    /// Over twenty queries for ten hits. Each must get as many hits as match, and only those.
    pub async fn recall(&mut self, filter: Filter<'_>, keep: fn(u64) -> bool) -> f64 {
        let (mut right, mut total) = (0, 0);
        for _ in 0..20 {
            let query = self.vector();
            let truth = self.truth(&query, keep);
            let mut context = Keeping { transaction: self.begin(Access::ReadOnly).await, keep, asked: Vec::new() };
            let hits = self.index.search(&mut context, &Search { filter, ..Search::new(&query, 10) }).await.unwrap();
            assert_eq!(hits.len(), truth.len().min(10));
            for hit in &hits {
                let found = truth.iter().find(|true_hit| true_hit.document == hit.document).expect("a hit matches");
                right += usize::from(found.score >= truth[hits.len() - 1].score);
            }
            total += hits.len();
            context.asked.sort_unstable();
            assert!(context.asked.is_sorted_by(|a, b| a < b), "the filter was asked twice about a document");
        }
        right as f64 / total as f64
    }

    pub async fn assert_recall(&mut self) {
        let recall = self.recall(Filter::All, |_| true).await;
        assert!(recall >= 0.95, "recall {recall} under {:?}", self.index.space());
    }
}

/// The same documents with the same scores, best first. Near ties may swap.
#[track_caller]
pub fn assert_same(hits: &[Hit], truth: &[Hit]) {
    assert_eq!(hits.len(), truth.len());
    assert!(hits.is_sorted_by(|a, b| a.score >= b.score));
    let by_number = |hits: &[Hit]| hits.iter().map(|hit| (hit.document, hit.score)).collect::<BTreeMap<_, _>>();
    for (hit, truth) in by_number(hits).into_iter().zip(by_number(truth)) {
        assert!(
            hit.0 == truth.0 && (hit.1 - truth.1).abs() <= 1e-4 * truth.1.abs().max(1.0),
            "{hit:?} is not {truth:?}"
        );
    }
}

fn score(distance: Distance, left: &[f32], right: &[f32]) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| left.iter().zip(right).map(|(&a, &b)| term(a.into(), b.into())).sum::<f64>();
    match distance {
        Distance::Cosine => sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt(),
        Distance::Euclidean => 1.0 / (1.0 + sum(|a, b| (a - b).powi(2)).sqrt()),
        Distance::Manhattan => 1.0 / (1.0 + sum(|a, b| (a - b).abs())),
        Distance::InnerProduct => sum(|a, b| a * b),
    }
}

struct Keeping {
    transaction: Transaction,
    keep: fn(u64) -> bool,
    asked: Vec<u64>,
}

#[async_trait]
impl SearchContext for Keeping {
    fn transaction(&mut self) -> &mut Transaction {
        &mut self.transaction
    }

    async fn keep(&mut self, documents: &[u64]) -> Result<Vec<bool>, BoxError> {
        self.asked.extend(documents);
        Ok(documents.iter().copied().map(self.keep).collect())
    }
}
