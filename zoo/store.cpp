#include "zoo/store.hpp"

#include "support/hash.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace kzoo {
namespace {

// Never edit a migration: add the next.
constexpr std::array kMigrations = {
    R"sql(
      CREATE TABLE submissions (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        mode TEXT NOT NULL,
        status TEXT NOT NULL,
        stage TEXT NOT NULL,
        submitted_at TEXT NOT NULL,
        verdict TEXT,
        draft TEXT NOT NULL
      ) STRICT;
      CREATE INDEX submissions_by_status ON submissions (status, number);

      CREATE TABLE kernels (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        submission TEXT NOT NULL UNIQUE REFERENCES submissions (id),
        operator TEXT NOT NULL,
        name TEXT NOT NULL,
        published INTEGER NOT NULL DEFAULT 0,
        notes TEXT NOT NULL
      ) STRICT;
      CREATE INDEX unpublished_kernels ON kernels (number) WHERE NOT published;
    )sql",
};

Status status_after(Outcome outcome, Mode mode) {
  if (outcome == Outcome::kRejected) return Status::kRejected;
  if (outcome == Outcome::kBuilt) return Status::kWaitingForGpu;
  if (outcome == Outcome::kError) return Status::kError;
  return mode == Mode::kAdmit ? Status::kAdmitted : Status::kPassed;
}

// "rmsnorm.my-kernel.1f0c6a2e9b7d4c35": readable, safe in a URL, and unlike any shipped id.
std::string kernel_id_of(const Submission& submission) {
  const std::string name = slug(submission.draft.name.substr(0, 60));
  return fmt::format("{}.{}.{}", bare_name(submission.draft.operator_name),
                     name.empty() ? "kernel" : name, submission.id);
}

}  // namespace

Store::Store(const fs::path& path) : database_(path, kMigrations) {}

Submission Store::add(const Draft& draft, Mode mode) {
  Submission submission;
  submission.id = fmt::format("{:016x}", random_bits());
  submission.mode = mode;
  submission.submitted_at = timestamp_now();
  submission.draft = draft;
  const std::lock_guard lock(mutex_);
  database_.execute(
      "INSERT INTO submissions (id, mode, status, stage, submitted_at, draft)"
      " VALUES (?1, ?2, 'queued', 'queue', ?3, ?4)",
      submission.id, name_of(mode), submission.submitted_at, dump(draft));
  return submission;
}

std::optional<Submission> Store::find_submission(const std::string& id) {
  const std::lock_guard lock(mutex_);
  Rows row = database_.query(
      "SELECT mode, status, stage, submitted_at, draft, verdict, kernels.id FROM submissions"
      " LEFT JOIN kernels ON submission = submissions.id WHERE submissions.id = ?1",
      id);
  if (!row.next()) return std::nullopt;
  Submission submission;
  submission.id = id;
  submission.mode = enum_named<Mode>(row.text(0));
  submission.status = enum_named<Status>(row.text(1));
  submission.stage = enum_named<Stage>(row.text(2));
  submission.submitted_at = row.text(3);
  submission.draft = Json::parse(row.text(4)).get<Draft>();
  if (!row.text(5).empty()) submission.verdict = Json::parse(row.text(5)).get<Verdict>();
  if (!row.text(6).empty()) submission.kernel_id = row.text(6);
  return submission;
}

std::optional<Submission> Store::take_next() {
  std::string id;
  {
    const std::lock_guard lock(mutex_);
    Rows taken = database_.query(
        "UPDATE submissions SET status = 'running', stage = 'build' WHERE number ="
        " (SELECT min(number) FROM submissions WHERE status = 'queued') RETURNING id");
    while (taken.next()) id = taken.text(0);
  }
  return find_submission(id);
}

void Store::set_stage(const std::string& id, Stage stage) {
  const std::lock_guard lock(mutex_);
  database_.execute("UPDATE submissions SET stage = ?2 WHERE id = ?1", id, name_of(stage));
}

void Store::conclude(const Submission& submission, const Verdict& verdict) {
  const Status status = status_after(verdict.outcome, submission.mode);
  const std::lock_guard lock(mutex_);
  database_.transact([&] {
    database_.execute("UPDATE submissions SET status = ?2, stage = ?3, verdict = ?4 WHERE id = ?1",
                      submission.id, name_of(status), name_of(verdict.stage), dump(verdict));
    if (status != Status::kAdmitted) return;
    database_.execute(
        "INSERT INTO kernels (id, submission, operator, name, notes) VALUES (?1, ?2, ?3, ?4, ?5)",
        kernel_id_of(submission), submission.id, bare_name(submission.draft.operator_name),
        submission.draft.name, submission.draft.notes);
  });
}

void Store::requeue_interrupted() {
  const std::lock_guard lock(mutex_);
  database_.execute(
      "UPDATE submissions SET status = 'queued', stage = 'queue' WHERE status = 'running'");
}

bool Store::has_waiting() {
  const std::lock_guard lock(mutex_);
  return database_.query("SELECT 1 FROM submissions WHERE status = 'waiting_for_gpu'").next();
}

// A submission that names no target suits any GPU. The cast reads the 90 of "90a".
void Store::requeue_waiting_for(int sm) {
  const std::lock_guard lock(mutex_);
  database_.execute(
      "UPDATE submissions SET status = 'queued', stage = 'queue', verdict = NULL"
      " WHERE status = 'waiting_for_gpu'"
      " AND coalesce(CAST(substr(json_extract(draft, '$.target'), 4) AS INTEGER), ?1) = ?1",
      int64_t{sm});
}

std::optional<Kernel> Store::find_kernel(const std::string& id) {
  const std::lock_guard lock(mutex_);
  Rows row = database_.query(
      "SELECT draft, verdict, notes FROM kernels JOIN submissions ON submission = submissions.id"
      " WHERE kernels.id = ?1",
      id);
  if (!row.next()) return std::nullopt;
  Kernel kernel{id, KernelStatus::kAdmitted, false, Json::parse(row.text(0)).get<Draft>(),
                Json::parse(row.text(1)).get<Verdict>()};
  kernel.draft.notes = row.text(2);
  return kernel;
}

std::vector<KernelSummary> Store::list_kernels(const std::string& operator_name) {
  const std::lock_guard lock(mutex_);
  Rows rows = database_.query(
      "SELECT id, operator, name FROM kernels WHERE ?1 IN ('', operator) ORDER BY number",
      operator_name);
  std::vector<KernelSummary> kernels;
  while (rows.next()) kernels.push_back({rows.text(0), rows.text(1), rows.text(2)});
  return kernels;
}

void Store::amend_notes(const std::string& id, const std::string& notes) {
  const std::lock_guard lock(mutex_);
  database_.execute("UPDATE kernels SET notes = ?2, published = 0 WHERE id = ?1", id, notes);
}

std::vector<std::string> Store::unpublished_kernels() {
  const std::lock_guard lock(mutex_);
  Rows rows = database_.query("SELECT id FROM kernels WHERE NOT published ORDER BY number");
  std::vector<std::string> ids;
  while (rows.next()) ids.push_back(rows.text(0));
  return ids;
}

void Store::mark_published(const std::string& id) {
  const std::lock_guard lock(mutex_);
  database_.execute("UPDATE kernels SET published = 1 WHERE id = ?1", id);
}

}  // namespace kzoo
