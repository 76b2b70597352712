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
export { getModelReference } from "./catalog/references.js";
export { EvoLink, type EvoLinkOptions } from "./client.js";
export type { CallOptions, CheckOptions, Journal } from "./context.js";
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
  type QuoteErrorCode,
  type RetryAdvice,
} from "./errors.js";
export type { FileList, FileQuota, Files } from "./files/files.js";
export type { UploadedFile, UploadReceipt } from "./files/files-host.js";
export type { UploadParams, UploadSource } from "./files/upload.js";
export type { BatchItem, BatchReport } from "./generation/batch-report.js";
export type { Approval } from "./generation/plan.js";
export type { BatchRequest, GenerationRequest, PaidRequest } from "./generation/request.js";
export type { Resolution } from "./generation/resolve.js";
export type { BatchOptions } from "./generation/send-batch.js";
export type { Submission } from "./generation/submit.js";
export type { Credential, Fetch } from "./http/connection.js";
export type { JsonObject } from "./json.js";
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
export { formatUsd, type Money } from "./money.js";
export type { PriceLine } from "./pricing/charge.js";
export type * from "./pricing/estimate.js";
export type { UsageHints } from "./pricing/order.js";
export type { PriceScope, PricingRule, PricingRules } from "./pricing/rule.js";
export type { SearchCharge } from "./pricing/search.js";
export type { CompareParams, Comparison } from "./quotes/compare.js";
export type { EstimateParams, Pricing } from "./quotes/pricing.js";
export type { RulesParams } from "./quotes/read-rules.js";
export type { FieldTest, InputRule, MediaType, ModelReference, ParameterReference } from "./reference.js";
export type { CallbackSource } from "./tasks/callback.js";
export type { ListedTask, ListParams, TaskPage } from "./tasks/list.js";
export type { ManyTasks } from "./tasks/read.js";
export type { BatchResult, RunBatchOptions, RunOptions } from "./tasks/run.js";
export type { Task, TaskResult } from "./tasks/task.js";
export { TaskFailedError, WaitTimeoutError } from "./tasks/task-errors.js";
export type { Tasks } from "./tasks/tasks.js";
export type { TimeInput } from "./tasks/time.js";
export type { WaitOptions } from "./tasks/wait.js";
