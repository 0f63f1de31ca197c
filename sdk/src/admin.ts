import type { Send } from "./http/send.js";
import type { CallOptions } from "./options.js";
import { type Items, itemsOf, type Pages, pagesOf } from "./paging.js";
import type * as Api from "./types.js";
import type { Schemas } from "./types.js";

/** A preview changes nothing. Each page counts the effect on some of the users. */
type Preview = Pages<Schemas["PreviewPage"]>;

/** The calls under /v1/admin. On AWS they need the operator's IAM policy. */
export class Admin {
  constructor(private readonly send: Send) {}

  // Defaults

  async listDefaults(options?: CallOptions): Promise<Api.Default[]> {
    return (await this.send("GET /v1/admin/defaults", {}, options)).items;
  }

  getDefault(label: string, options?: CallOptions): Promise<Api.Default> {
    return this.send("GET /v1/admin/defaults/{label}", { path: { label } }, options);
  }

  /** Creates or replaces a reminder that every user has, or those with a tag. */
  putDefault(label: string, body: Api.DefaultInput, options?: CallOptions): Promise<Api.Default> {
    return this.send("PUT /v1/admin/defaults/{label}", { path: { label }, body }, options);
  }

  deleteDefault(label: string, options?: CallOptions): Promise<void> {
    return this.send("DELETE /v1/admin/defaults/{label}", { path: { label } }, options);
  }

  previewPutDefault(
    label: string,
    body: Api.DefaultInput,
    query: Api.PreviewQuery = {},
    options?: CallOptions,
  ): Preview {
    return pagesOf(query, (query) =>
      this.send("POST /v1/admin/defaults/{label}/preview", { path: { label }, body, query }, options),
    );
  }

  previewDeleteDefault(label: string, query: Api.PreviewQuery = {}, options?: CallOptions): Preview {
    return pagesOf(query, (query) =>
      this.send("GET /v1/admin/defaults/{label}/deletion-preview", { path: { label }, query }, options),
    );
  }

  /** Makes users' own copies follow a default. Nothing happens until you loop over it, or call `toArray`. */
  adoptByPage(
    label: string,
    query: Schemas["AdoptionInput"] = {},
    options?: CallOptions,
  ): Pages<Schemas["AdoptionPage"]> {
    return pagesOf(query, (body) =>
      this.send("POST /v1/admin/defaults/{label}/adoption", { path: { label }, body }, options),
    );
  }

  previewAdoption(label: string, query: Api.PageQuery = {}, options?: CallOptions): Pages<Schemas["AdoptionPage"]> {
    return pagesOf(query, (query) =>
      this.send("GET /v1/admin/defaults/{label}/adoption", { path: { label }, query }, options),
    );
  }

  // Broadcasts

  listBroadcasts(query: Api.CursorQuery = {}, options?: CallOptions): Items<Schemas["Broadcasts"]> {
    return itemsOf(query, (query) => this.send("GET /v1/admin/broadcasts", { query }, options));
  }

  /** With its messages counted by outcome. */
  getBroadcast(id: string, options?: CallOptions): Promise<Schemas["CountedBroadcastView"]> {
    return this.send("GET /v1/admin/broadcasts/{id}", { path: { id } }, options);
  }

  /** Sends one push to every user, or to those with a tag. Each gets it once. */
  putBroadcast(id: string, body: Api.BroadcastInput, options?: CallOptions): Promise<Api.Broadcast> {
    return this.send("PUT /v1/admin/broadcasts/{id}", { path: { id }, body }, options);
  }

  /** Cancels it, also while it is being sent. */
  deleteBroadcast(id: string, options?: CallOptions): Promise<void> {
    return this.send("DELETE /v1/admin/broadcasts/{id}", { path: { id } }, options);
  }

  previewPutBroadcast(
    id: string,
    body: Api.BroadcastInput,
    query: Api.PreviewQuery = {},
    options?: CallOptions,
  ): Preview {
    return pagesOf(query, (query) =>
      this.send("POST /v1/admin/broadcasts/{id}/preview", { path: { id }, body, query }, options),
    );
  }

  previewDeleteBroadcast(id: string, query: Api.PreviewQuery = {}, options?: CallOptions): Preview {
    return pagesOf(query, (query) =>
      this.send("GET /v1/admin/broadcasts/{id}/deletion-preview", { path: { id }, query }, options),
    );
  }

  // Templates

  listTemplates(query: Api.PageQuery = {}, options?: CallOptions): Items<Schemas["TemplatesPage"]> {
    return itemsOf(query, (query) => this.send("GET /v1/admin/templates", { query }, options));
  }

  getTemplate(name: string, options?: CallOptions): Promise<Api.Template> {
    return this.send("GET /v1/admin/templates/{name}", { path: { name } }, options);
  }

  putTemplate(name: string, body: Api.Template, options?: CallOptions): Promise<Api.Template> {
    return this.send("PUT /v1/admin/templates/{name}", { path: { name }, body }, options);
  }

  deleteTemplate(name: string, options?: CallOptions): Promise<void> {
    return this.send("DELETE /v1/admin/templates/{name}", { path: { name } }, options);
  }

  previewPutTemplate(name: string, body: Api.Template, query: Api.PreviewQuery = {}, options?: CallOptions): Preview {
    return pagesOf(query, (query) =>
      this.send("POST /v1/admin/templates/{name}/preview", { path: { name }, body, query }, options),
    );
  }

  previewDeleteTemplate(name: string, query: Api.PreviewQuery = {}, options?: CallOptions): Preview {
    return pagesOf(query, (query) =>
      this.send("GET /v1/admin/templates/{name}/deletion-preview", { path: { name }, query }, options),
    );
  }

  // Reports

  /** How reminders were answered, over all users. */
  getReport(query: Api.ReportQuery, options?: CallOptions): Promise<Schemas["Engagement"]> {
    return this.send("GET /v1/admin/report", { query }, options);
  }

  /** The users whose adherence is below a rate. */
  listLowAdherence(query: Api.LowAdherenceQuery = {}, options?: CallOptions): Items<Schemas["LowAdherencePage"]> {
    return itemsOf(query, (query) => this.send("GET /v1/admin/adherence", { query }, options));
  }

  /** The next 24 hours' pushes by minute. Each page counts those of some of the users. */
  forecast(query: Api.ForecastQuery = {}, options?: CallOptions): Pages<Schemas["ForecastPage"]> {
    return pagesOf(query, (query) => this.send("GET /v1/admin/forecast", { query }, options));
  }

  /** The same for users drawn at random. */
  sampleForecast(
    query: Omit<Api.ForecastQuery, "cursor"> = {},
    options?: CallOptions,
  ): Promise<Schemas["ForecastPage"]> {
    return this.send("GET /v1/admin/forecast/sample", { query }, options);
  }

  // Export and import

  /** All users, with their devices, tokens and reminders. Each of `pages()` names those that are `unreadable`. */
  listUsers(query: Api.PageQuery = {}, options?: CallOptions): Items<Schemas["UsersPage"]> {
    return itemsOf(query, (query) => this.send("GET /v1/admin/users", { query }, options));
  }

  exportHistory(query: Api.CursorQuery = {}, options?: CallOptions): Items<Schemas["HistoryPage"]> {
    return itemsOf(query, (query) => this.send("GET /v1/admin/history", { query }, options));
  }

  /** The defaults, broadcasts and templates. */
  exportShared(query: Api.CursorQuery = {}, options?: CallOptions): Items<Schemas["SharedPage"]> {
    return itemsOf(query, (query) => this.send("GET /v1/admin/shared", { query }, options));
  }

  /** Returns a result for each user, in order. It leaves out erased users, unless `restoreErased` is set. */
  async importUsers(body: Schemas["ImportBatch"], options?: CallOptions): Promise<Schemas["ImportedUser"][]> {
    return (await this.send("POST /v1/admin/import", { body }, options)).items;
  }

  async importHistory(body: Schemas["HistoryBatch"], options?: CallOptions): Promise<Schemas["ImportedHistory"][]> {
    return (await this.send("POST /v1/admin/import/history", { body }, options)).items;
  }

  importDefault(body: Schemas["DefaultImport"], options?: CallOptions): Promise<Schemas["ImportedItem"]> {
    return this.send("POST /v1/admin/import/defaults", { body }, options);
  }

  importBroadcast(body: Schemas["BroadcastImport"], options?: CallOptions): Promise<Schemas["ImportedItem"]> {
    return this.send("POST /v1/admin/import/broadcasts", { body }, options);
  }

  importTemplate(body: Schemas["TemplateImport"], options?: CallOptions): Promise<Schemas["ImportedItem"]> {
    return this.send("POST /v1/admin/import/templates", { body }, options);
  }

  // Operations

  /** Whether reminders are going out on time. */
  getStatus(query: Api.StatusQuery = {}, options?: CallOptions): Promise<Schemas["Report"]> {
    return this.send("GET /v1/admin/status", { query }, options);
  }

  getPauses(options?: CallOptions): Promise<Schemas["Pauses"]> {
    return this.send("GET /v1/admin/pauses", {}, options);
  }

  /** Holds the pushes of one category, or all. */
  pause(body: Schemas["PauseInput"] = {}, options?: CallOptions): Promise<Schemas["Pauses"]> {
    return this.send("POST /v1/admin/pause", { body }, options);
  }

  /** Sends again, beginning with what was held. */
  resume(body: Schemas["ResumeInput"] = {}, options?: CallOptions): Promise<Schemas["Pauses"]> {
    return this.send("POST /v1/admin/resume", { body }, options);
  }

  /** Checks the database, the scheduled functions and tzdata. A check that fails doesn't throw. */
  async checkState(options?: CallOptions): Promise<Schemas["Check"][]> {
    return (await this.send("GET /v1/admin/checks", {}, options)).items;
  }

  async checkExpo(options?: CallOptions): Promise<Schemas["Check"][]> {
    return (await this.send("GET /v1/admin/checks/expo", {}, options)).items;
  }

  /** The list is empty unless the provider is configured. */
  async checkDirect(provider: "apns" | "fcm", options?: CallOptions): Promise<Schemas["Check"][]> {
    return (await this.send("GET /v1/admin/checks/direct/{provider}", { path: { provider } }, options)).items;
  }

  /** Puts an empty frame on each queue. */
  sendPing(body: Schemas["PingInput"] = {}, options?: CallOptions): Promise<Schemas["Ping"]> {
    return this.send("POST /v1/admin/pings", { body, repeat: "doubled" }, options);
  }

  /** When the latest ping reached each consumer. */
  getPing(nonce: string, options?: CallOptions): Promise<Schemas["Arrivals"]> {
    return this.send("GET /v1/admin/pings/{nonce}", { path: { nonce } }, options);
  }
}
