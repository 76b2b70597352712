/**
 * The client, its errors and its types. Runs wherever there is `fetch`.
 *
 * @module evolink-sdk
 */
export type { Account } from "./account/account.js";
export type { Balance } from "./account/balance.js";
export type { Usage, UsageCoverage, UsageParams, UsageTotals } from "./account/usage.js";
export type { ReferenceInput } from "./catalog/describe.js";
export type { InputOf, ModelId } from "./catalog/input.js";
export type { MediaInput, ModelInputs } from "./catalog/inputs.generated.js";
export type {
  FieldTest,
  InputRule,
  MediaType,
  ModelReference,
  NeutralField,
  ParameterReference,
  Routing,
} from "./catalog/reference.js";
export { getModelReference } from "./catalog/references.js";
export { EvoLink, type EvoLinkOptions } from "./client/client.js";
export type { Budget, BudgetStatus, Money } from "./core/amounts.js";
export type { Clock } from "./core/clock.js";
export type { ErrorCode, QuoteErrorCode } from "./core/error-codes.js";
export {
  ApiError,
  type Charge,
  ConnectionError,
  type ErrorFields,
  type ErrorInit,
  type ErrorJson,
  EvoLinkError,
  InvalidInputError,
  isEvoLinkError,
  OutcomeUnknownError,
  type Problem,
  QuoteError,
  type RetryAdvice,
  type RoutedAttempt,
} from "./core/errors.js";
export type { Alert, EvoLinkEvent, OrderLabels } from "./core/events.js";
export type { JsonObject } from "./core/json.js";
export { formatUsd, type MoneyUnit, sumMoney, toMoney } from "./core/money.js";
export type { TimeInput } from "./core/time.js";
export type { FileList, FileQuota, Files } from "./files/files.js";
export type { UploadedFile, UploadReceipt } from "./files/files-host.js";
export type { MediaInfo, Probe } from "./files/probe.js";
export type { ResultStore, Store, StoreRequest } from "./files/store-result.js";
export type { UploadParams, UploadSource } from "./files/upload.js";
export type { CallOptions, CheckOptions } from "./http/call.js";
export type { Credential, Fetch } from "./http/connection.js";
export { memoryJournal } from "./journal/memory.js";
export type { Journal, OrderJournal } from "./journal/storage.js";
export type { Sources } from "./models/directory.js";
export type { Models } from "./models/models.js";
export type {
  DocsParams,
  DocsResult,
  Recommendations,
  RecommendParams,
  SearchParams,
  SearchResult,
} from "./models/search.js";
export type { ModelDetails, ModelSummary, UnitPrice } from "./models/summary.js";
export type { Audit, AuditParams } from "./orders/audit.js";
export type { Budgets } from "./orders/budgets.js";
export type { Order, OrderState } from "./orders/order.js";
export type { OrderListParams, OrderPage, Orders } from "./orders/orders.js";
export type { SyncReport } from "./orders/sync.js";
export type { Total, TotalsParams } from "./orders/totals.js";
export type { ComparedModel, CompareParams, Comparison } from "./pricing/compare.js";
export type { PriceLine } from "./pricing/engine/charge.js";
export type { UsageHints } from "./pricing/engine/checked-request.js";
export type * from "./pricing/engine/estimate.js";
export type { PriceScope, PricingRule, PricingRules } from "./pricing/engine/rule.js";
export type { SearchCharge } from "./pricing/engine/search.js";
export type { DraftEstimate } from "./pricing/incomplete.js";
export type { DraftParams, EstimateParams, Pricing } from "./pricing/pricing.js";
export type { RulesParams } from "./pricing/read-rules.js";
export type { Approval } from "./purchase/approve.js";
export type {
  BatchItem,
  BatchOptions,
  BatchReport,
  Submission,
  SubmitOptions,
} from "./purchase/batch/batch-report.js";
export type { BatchRequest, GenerationRequest, PaidRequest } from "./purchase/request.js";
export type { CallbackSource } from "./tasks/callback.js";
export { errorFromJSON } from "./tasks/error-from-json.js";
export type { ListedTask, ListParams, TaskPage } from "./tasks/list.js";
export type { ManyTasks } from "./tasks/read.js";
export type { Resolution } from "./tasks/resolve.js";
export type { PurchasedTask, RunOptions } from "./tasks/run.js";
export type { BatchResult, RunBatchOptions } from "./tasks/run-batch.js";
export type { Task, TaskResult } from "./tasks/service/task.js";
export { TaskFailedError, WaitTimeoutError } from "./tasks/task-errors.js";
export type { Tasks } from "./tasks/tasks.js";
export type { WaitOptions } from "./tasks/watcher.js";
