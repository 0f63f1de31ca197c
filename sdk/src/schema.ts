// Generated from docs/openapi.json by `npm run types`. Don't edit it.

export interface paths {
    "/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Health"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/adherence": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    /** @description A rate, such as 0.8 */
                    below?: number;
                    /** @description Local dates, up to today */
                    days?: number;
                    category?: string | null;
                    cursor?: string;
                    /** @description The most users to examine */
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["LowAdherencePage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/broadcasts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Broadcasts"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/broadcasts/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["CountedBroadcastView"];
                    };
                };
            };
        };
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["BroadcastInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["BroadcastView"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/broadcasts/{id}/deletion-preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                    /** @description Draws the users at random, and ignores `cursor` */
                    sample?: boolean;
                };
                header?: never;
                path: {
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PreviewPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/broadcasts/{id}/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                    /** @description Draws the users at random, and ignores `cursor` */
                    sample?: boolean;
                };
                header?: never;
                path: {
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["BroadcastInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PreviewPage"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/checks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Checks"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/checks/direct/{provider}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    provider: "apns" | "fcm";
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Checks"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/checks/expo": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Checks"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/defaults": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Defaults"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/defaults/{label}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["DefaultView"];
                    };
                };
            };
        };
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["DefaultInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["DefaultView"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/defaults/{label}/adoption": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                };
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["AdoptionPage"];
                    };
                };
            };
        };
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["AdoptionInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["AdoptionPage"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/defaults/{label}/deletion-preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                    /** @description Draws the users at random, and ignores `cursor` */
                    sample?: boolean;
                };
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PreviewPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/defaults/{label}/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                    /** @description Draws the users at random, and ignores `cursor` */
                    sample?: boolean;
                };
                header?: never;
                path: {
                    label: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["DefaultInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PreviewPage"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/forecast": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ForecastPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/forecast/sample": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    /** @description Users */
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ForecastPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["HistoryPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/import": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ImportBatch"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Imported"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/import/broadcasts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["BroadcastImport"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ImportedItem"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/import/defaults": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["DefaultImport"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ImportedItem"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/import/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["HistoryBatch"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ImportedHistories"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/import/templates": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["TemplateImport"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ImportedItem"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["PauseInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Pauses"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/pauses": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Pauses"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/pings": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["PingInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Ping"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/pings/{nonce}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    nonce: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Arrivals"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/report": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query: {
                    from: string;
                    /** @description At most 400 days after `from` */
                    to: string;
                    by?: "reminder" | "wording" | "date";
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Engagement"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ResumeInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Pauses"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/shared": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string | null;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["SharedPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    hours?: number;
                    /** @description Seconds */
                    lateAfter?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Report"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/templates": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string;
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["TemplatesPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/templates/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["StoredTemplate"];
                    };
                };
            };
        };
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["StoredTemplate"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["StoredTemplate"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/templates/{name}/deletion-preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                    /** @description Draws the users at random, and ignores `cursor` */
                    sample?: boolean;
                };
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PreviewPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/templates/{name}/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: {
                    /** @description Now, if left out */
                    start?: string | null;
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                    /** @description Draws the users at random, and ignores `cursor` */
                    sample?: boolean;
                };
                header?: never;
                path: {
                    name: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["StoredTemplate"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PreviewPage"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/admin/users": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string;
                    /** @description Users */
                    limit?: number;
                };
                header?: never;
                path?: never;
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["UsersPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        /** @description To send as `If-Match` */
                        ETag?: string;
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["UserView"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: {
                    /** @description An ETag; 412 if it is stale */
                    "if-match"?: string | null;
                };
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch: {
            parameters: {
                query?: {
                    /** @description With false, a user who doesn't exist gets 404 and isn't created. */
                    createUser?: boolean;
                };
                header?: {
                    /** @description An ETag; 412 if it is stale */
                    "if-match"?: string | null;
                };
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["UserPatch"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        /** @description To send as `If-Match` */
                        ETag?: string;
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["UserView"];
                    };
                };
            };
        };
        trace?: never;
    };
    "/v1/users/{userId}/adherence": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query: {
                    from: string;
                    /** @description At most 400 days after `from` */
                    to: string;
                    label?: string | null;
                    category?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Adherence"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/caregivers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Caregivers"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/caregivers/{caregiverId}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: {
                    /** @description With false, a user who doesn't exist gets 404 and isn't created. */
                    createUser?: boolean;
                };
                header?: never;
                path: {
                    userId: string;
                    /** @description The caregiver's own user id */
                    caregiverId: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["CaregiverInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["CaregiverView"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    /** @description The caregiver's own user id */
                    caregiverId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/categories": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Categories"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/devices": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Devices"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/devices/{deviceId}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: {
                    /** @description The user hasn't opened the app. A device that isn't logged in then gets 409. */
                    background?: boolean;
                    /** @description With false, a user who doesn't exist gets 404 and isn't created. */
                    createUser?: boolean;
                };
                header?: never;
                path: {
                    userId: string;
                    deviceId: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["DeviceInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["DeviceView"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    deviceId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/devices/{deviceId}/alarms": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    deviceId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["AlarmList"];
                    };
                };
            };
        };
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    deviceId: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ArmedInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["StaleAlarms"];
                    };
                };
            };
        };
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/export": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    cursor?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Export"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/messages": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    label?: string | null;
                    localDate?: string | null;
                    status?: components["schemas"]["Status"] | null;
                    limit?: number;
                    cursor?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Messages"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/messages/{id}/opened": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["MessageView"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/messages/{id}/snooze": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["SnoozeInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["MessageView"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/notifications/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["NotificationInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["NotificationView"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    /** @description Yours to choose. Its messages have it as `label`. */
                    id: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/occurrences": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query: {
                    from: string;
                    to: string;
                    label?: string | null;
                    limit?: number;
                    cursor?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["OccurrencePage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: {
                    limit?: number;
                    cursor?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["PatientPage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients/{patientId}/adherence": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query: {
                    from: string;
                    /** @description At most 400 days after `from` */
                    to: string;
                    label?: string | null;
                    category?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Adherence"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients/{patientId}/occurrences": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query: {
                    from: string;
                    to: string;
                    label?: string | null;
                    limit?: number;
                    cursor?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["OccurrencePage"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients/{patientId}/reminders/{label}/done/{date}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients/{patientId}/reminders/{label}/done/{date}/{slot}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients/{patientId}/reminders/{label}/skipped/{date}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/patients/{patientId}/reminders/{label}/skipped/{date}/{slot}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    patientId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/reminders": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Reminders"];
                    };
                };
            };
        };
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/reminders/{label}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        /** @description To send as `If-Match` */
                        ETag?: string;
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ReminderView"];
                    };
                };
            };
        };
        put: {
            parameters: {
                query?: {
                    /** @description With false, a user who doesn't exist gets 404 and isn't created. */
                    createUser?: boolean;
                };
                header?: {
                    /** @description `*` creates only */
                    "if-none-match"?: string | null;
                    /** @description An ETag; 412 if it is stale */
                    "if-match"?: string | null;
                };
                path: {
                    userId: string;
                    label: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReminderInput"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        /** @description To send as `If-Match` */
                        ETag?: string;
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ReminderView"];
                    };
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: {
                    /** @description An ETag; 412 if it is stale */
                    "if-match"?: string | null;
                };
                path: {
                    userId: string;
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch: {
            parameters: {
                query?: never;
                header?: {
                    /** @description An ETag; 412 if it is stale */
                    "if-match"?: string | null;
                };
                path: {
                    userId: string;
                    label: string;
                };
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReminderPatch"];
                };
            };
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        /** @description To send as `If-Match` */
                        ETag?: string;
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ReminderView"];
                    };
                };
            };
        };
        trace?: never;
    };
    "/v1/users/{userId}/reminders/{label}/done/{date}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/reminders/{label}/done/{date}/{slot}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/reminders/{label}/reset": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: {
                    /** @description An ETag; 412 if it is stale */
                    "if-match"?: string | null;
                };
                path: {
                    userId: string;
                    label: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        /** @description To send as `If-Match` */
                        ETag?: string;
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["ReminderView"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/reminders/{label}/skipped/{date}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/reminders/{label}/skipped/{date}/{slot}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: {
                content: {
                    "application/json": components["schemas"]["AnswerInput"] | null;
                };
            };
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        post?: never;
        delete: {
            parameters: {
                query?: {
                    /** @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts. Write `+` as `%2B`. */
                    givenAt?: string | null;
                    /** @description If the label is a group's name: the reminders to leave as they are. Put commas between them. */
                    except?: string | null;
                };
                header?: never;
                path: {
                    userId: string;
                    label: string;
                    /** @description A local date */
                    date: string;
                    /** @description The occurrence's wall time */
                    slot: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Done */
                204: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/users/{userId}/test": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: {
            parameters: {
                query?: never;
                header?: never;
                path: {
                    userId: string;
                };
                cookie?: never;
            };
            requestBody?: never;
            responses: {
                /** @description Successful Response */
                200: {
                    headers: {
                        [name: string]: unknown;
                    };
                    content: {
                        "application/json": components["schemas"]["Messages"];
                    };
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** Adherence */
        Adherence: {
            /**
             * Due
             * @description The sum of `done`, `skipped`, `unanswered` and `silenced`.
             */
            due: number;
            /** Done */
            done: number;
            /**
             * Late
             * @description The part of `done` that was taken after the late limit.
             */
            late: number;
            /** Skipped */
            skipped: number;
            /** Unanswered */
            unanswered: number;
            /**
             * Silenced
             * @description Stopped by the user's `enabled`, `categories`, quiet hours or cap, or by backing off.
             */
            silenced: number;
            /**
             * Paused
             * @description Not due: unanswered in a pause, before `sendFrom`, or while the reminder itself was off.
             */
            paused: number;
            /**
             * Extra
             * @description Not due: extra doses.
             */
            extra: number;
            /**
             * Rate
             * @description `done` over `due`. Null if nothing was due.
             */
            rate: number | null;
            /**
             * From
             * Format: date
             */
            from: string;
            /**
             * To
             * Format: date
             */
            to: string;
            /**
             * Labels
             * @description The same counts for each label that has any.
             */
            labels: {
                [key: string]: components["schemas"]["AdherenceCounts"];
            };
        };
        /** AdherenceCounts */
        AdherenceCounts: {
            /**
             * Due
             * @description The sum of `done`, `skipped`, `unanswered` and `silenced`.
             */
            due: number;
            /** Done */
            done: number;
            /**
             * Late
             * @description The part of `done` that was taken after the late limit.
             */
            late: number;
            /** Skipped */
            skipped: number;
            /** Unanswered */
            unanswered: number;
            /**
             * Silenced
             * @description Stopped by the user's `enabled`, `categories`, quiet hours or cap, or by backing off.
             */
            silenced: number;
            /**
             * Paused
             * @description Not due: unanswered in a pause, before `sendFrom`, or while the reminder itself was off.
             */
            paused: number;
            /**
             * Extra
             * @description Not due: extra doses.
             */
            extra: number;
            /**
             * Rate
             * @description `done` over `due`. Null if nothing was due.
             */
            rate: number | null;
        };
        /** AdoptionInput */
        AdoptionInput: {
            /**
             * Cursor
             * @default
             */
            cursor?: string;
            /**
             * Limit
             * @description Users
             * @default 1000
             */
            limit?: number;
        };
        /** AdoptionPage */
        AdoptionPage: {
            /**
             * Users
             * @description How many were read.
             * @default 0
             */
            users?: number;
            /**
             * Adopted
             * @default 0
             */
            adopted?: number;
            /**
             * Withoverrides
             * @description Those of the adopted whose copy differed.
             * @default 0
             */
            withOverrides?: number;
            /**
             * Overridden
             * @description How many copies differed, by field.
             * @default {}
             */
            overridden?: {
                [key: string]: number;
            };
            /**
             * Alreadyfollowing
             * @default 0
             */
            alreadyFollowing?: number;
            /**
             * Skipped
             * @description The users' ids, by reason.
             * @default {}
             */
            skipped?: {
                [key: string]: string[];
            };
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last.
             */
            cursor: string | null;
            /** Totalusers */
            totalUsers: number;
        };
        /** AlarmList */
        AlarmList: {
            /**
             * Servertime
             * Format: date-time
             */
            serverTime: string;
            /** Items */
            items: components["schemas"]["AlarmView"][];
        };
        /** AlarmView */
        AlarmView: {
            /**
             * Id
             * @description Its message's. Use it as the notification's identifier.
             */
            id: string;
            /**
             * Revision
             * @description It changes exactly when the alarm's time or content does.
             */
            revision: string;
            /**
             * At
             * Format: date-time
             */
            at: string;
            /** Title */
            title: string | null;
            /** Body */
            body: string | null;
            /** Data */
            data: {
                [key: string]: unknown;
            };
            /** Channelid */
            channelId: string;
            /** Categoryid */
            categoryId: string | null;
            /** Sound */
            sound: string;
            /**
             * Stepsfromlastdone
             * @description The `intervalMinutes`, by label, of each of its doses that a Done re-times.
             */
            stepsFromLastDone: {
                [key: string]: number;
            };
        };
        /** AnswerCounts */
        AnswerCounts: {
            /**
             * Done
             * @default 0
             */
            done?: number;
            /**
             * Skipped
             * @default 0
             */
            skipped?: number;
            /**
             * Unanswered
             * @description With `done` and `skipped`, these are the occurrences that rang.
             * @default 0
             */
            unanswered?: number;
            /**
             * Escalated
             * @description Also those that reached no device, or were answered afterwards.
             * @default 0
             */
            escalated?: number;
        };
        /** AnswerInput */
        AnswerInput: {
            /**
             * At
             * @description When it was taken or skipped. `givenAt`, if left out.
             */
            at?: string | null;
            /**
             * Givenat
             * @description The instant of the press. Now, if left out or ahead. Of two requests, the one that was given last counts.
             */
            givenAt?: string | null;
            /**
             * Except
             * @description If the label is a group's name: the reminders to leave as they are.
             */
            except?: string[] | null;
        };
        /** ArmedAlarmInput */
        ArmedAlarmInput: {
            /** Id */
            id: string;
            /** Revision */
            revision: string;
        };
        /** ArmedInput */
        ArmedInput: {
            /**
             * Sequence
             * @description Raise it for each new report.
             */
            sequence: number;
            /** Armed */
            armed: components["schemas"]["ArmedAlarmInput"][];
        };
        /** ArmedView */
        ArmedView: {
            /**
             * Count
             * @description The alarms that are still to come, the stale ones too.
             */
            count: number;
            /**
             * Until
             * @description When the last of them is due.
             */
            until: string | null;
            /**
             * Stale
             * @description Soonest first, with those that were due in the last days.
             */
            stale: components["schemas"]["StaleAlarmView"][];
        };
        /** Arrivals */
        Arrivals: {
            /**
             * Queues
             * @description When the ping reached each consumer that it has reached.
             */
            queues: {
                [key: string]: string;
            };
        };
        /** BackOff */
        BackOff: {
            /** Afterdays */
            afterDays: number;
            /** Everydays */
            everyDays: number;
        };
        /**
         * BackOffInput
         * @description Ignored on `afterDays` dates in a row, it rings at most every `everyDays`. Not in an urgent category.
         */
        BackOffInput: {
            /** Afterdays */
            afterDays: number;
            /** Everydays */
            everyDays: number;
        };
        /** BroadcastImport */
        BroadcastImport: {
            /**
             * Dryrun
             * @default false
             */
            dryRun?: boolean;
            /** Name */
            name: string;
            body: components["schemas"]["ExportedBroadcast"];
        };
        /**
         * BroadcastInput
         * @description Give one of `at`, `localAt`, and `day` with `time` and `tag`.
         */
        BroadcastInput: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /**
             * Category
             * @default reminder
             */
            category?: string;
            /**
             * Tag
             * @description Only for users with this tag, from its date on.
             */
            tag?: string | null;
            /** At */
            at?: string | null;
            /**
             * Localat
             * @description In each user's zone.
             */
            localAt?: string | null;
            /**
             * Day
             * @description Day 1 is the tag's date.
             */
            day?: number | null;
            /** Time */
            time?: string | null;
        };
        /** BroadcastView */
        BroadcastView: {
            /** Id */
            id: string;
            /** Category */
            category: string;
            /** Title */
            title: string | null;
            /** Body */
            body: string | null;
            /** Template */
            template: string | null;
            /** Url */
            url: string | null;
            /** Data */
            data: {
                [key: string]: unknown;
            } | null;
            /** Vars */
            vars: {
                [key: string]: string | number;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes: number;
            /** Ignorequiethours */
            ignoreQuietHours: boolean;
            /** Tag */
            tag: string | null;
            /** At */
            at: string | null;
            /** Localat */
            localAt: string | null;
            /** Day */
            day: number | null;
            /** Time */
            time: string | null;
            /** Cancelled */
            cancelled: boolean;
        };
        /** Broadcasts */
        Broadcasts: {
            /**
             * Items
             * @description In the order of their ids.
             */
            items: components["schemas"]["BroadcastView"][];
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last.
             */
            cursor: string | null;
        };
        /** CaregiverInput */
        CaregiverInput: {
            /**
             * Name
             * @description How the user is named to this caregiver.
             * @example Mum
             */
            name: string;
            /**
             * Can
             * @description Without it, the caregiver is only alerted.
             */
            can?: components["schemas"]["Right"][] | null;
            /**
             * Categories
             * @description Where `can` holds. Without it, in the urgent categories.
             */
            categories?: string[] | null;
        };
        /** CaregiverView */
        CaregiverView: {
            /** Caregiverid */
            caregiverId: string;
            /**
             * Name
             * @description How the user is named to this caregiver.
             */
            name: string;
            /**
             * Can
             * @description Empty if the caregiver is only alerted.
             * @default []
             */
            can?: components["schemas"]["Right"][];
            /**
             * Categories
             * @description Where `can` holds. Null for the urgent ones.
             */
            categories?: string[] | null;
        };
        /** Caregivers */
        Caregivers: {
            /** Items */
            items: components["schemas"]["LinkedCaregiverView"][];
        };
        /** Categories */
        Categories: {
            /** Items */
            items: components["schemas"]["CategoryView"][];
        };
        /** CategoryView */
        CategoryView: {
            /** Id */
            id: string;
            /** Name */
            name: string;
            /** Channelid */
            channelId: string;
            /** Sound */
            sound: string;
            /**
             * Categoryid
             * @description The notification category that carries the Done and Snooze buttons.
             */
            categoryId: string;
            /** Urgent */
            urgent: boolean;
            /** Enabled */
            enabled: boolean;
        };
        /** Cause */
        Cause: {
            /**
             * Pointer
             * @description A JSON Pointer into the body, or to the name of a parameter.
             */
            pointer: string;
            /** Code */
            code: string;
            /** Detail */
            detail: string;
        };
        /** Check */
        Check: {
            /** Name */
            name: string;
            /**
             * Result
             * @enum {string}
             */
            result: "ok" | "warning" | "failed" | "skipped";
            /** Detail */
            detail: string;
            /**
             * Fix
             * @description What to do about a warning or a failure.
             */
            fix?: string | null;
        };
        /** Checks */
        Checks: {
            /** Items */
            items: components["schemas"]["Check"][];
        };
        /** CountedBroadcastView */
        CountedBroadcastView: {
            /** Id */
            id: string;
            /** Category */
            category: string;
            /** Title */
            title: string | null;
            /** Body */
            body: string | null;
            /** Template */
            template: string | null;
            /** Url */
            url: string | null;
            /** Data */
            data: {
                [key: string]: unknown;
            } | null;
            /** Vars */
            vars: {
                [key: string]: string | number;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes: number;
            /** Ignorequiethours */
            ignoreQuietHours: boolean;
            /** Tag */
            tag: string | null;
            /** At */
            at: string | null;
            /** Localat */
            localAt: string | null;
            /** Day */
            day: number | null;
            /** Time */
            time: string | null;
            /** Cancelled */
            cancelled: boolean;
            /**
             * Messages
             * @description Its messages that are still kept, by status.
             */
            messages: {
                [key: string]: number;
            };
            /**
             * Reasons
             * @description Those that failed or were missed, by reason.
             */
            reasons: {
                [key: string]: number;
            };
            /**
             * Counted
             * @description The share that there was time to count. It is 1 up to several million.
             */
            counted: number;
        };
        /** Cycle */
        Cycle: {
            /** Dayson */
            daysOn: number;
            /** Daysoff */
            daysOff: number;
        };
        /** CycleInput */
        CycleInput: {
            /** Dayson */
            daysOn: number;
            /** Daysoff */
            daysOff: number;
        };
        /** DefaultImport */
        DefaultImport: {
            /**
             * Dryrun
             * @default false
             */
            dryRun?: boolean;
            /** Name */
            name: string;
            body: components["schemas"]["ExportedDefault"];
        };
        /** DefaultInput */
        DefaultInput: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /** Enabled */
            enabled?: boolean | null;
            /** Timezone */
            timezone?: string | null;
            /**
             * Escalateafterminutes
             * @description If it is still unanswered then, the backend and the user's caregivers are told.
             */
            escalateAfterMinutes?: number | null;
            /**
             * Group
             * @description The reminders with this name share one push at each slot.
             */
            group?: string | null;
            /**
             * Dose
             * @description A text, or a list of entries of which the first match counts.
             */
            dose?: string | components["schemas"]["DoseEntryInput"][] | null;
            /**
             * Locked
             * @description Only the backend sets it, and then only it can edit.
             */
            locked?: boolean | null;
            /**
             * Category
             * @default reminder
             */
            category?: string;
            schedule: components["schemas"]["ScheduleInput"];
            /** Pause */
            pause?: components["schemas"]["PauseDates"] | components["schemas"]["PauseDates"][] | null;
            followUp?: components["schemas"]["FollowUpInput"] | null;
            backOff?: components["schemas"]["BackOffInput"] | null;
            /**
             * Tag
             * @description Only for users with this tag, from its date on.
             */
            tag?: string | null;
            /**
             * From
             * @description The first local date of a new default, or of a changed schedule.
             */
            from?: string | null;
        };
        /** DefaultView */
        DefaultView: {
            /** Label */
            label: string;
            /** Category */
            category: string;
            schedule: components["schemas"]["Schedule"];
            /** Title */
            title: string | null;
            /** Body */
            body: string | null;
            /** Template */
            template: string | null;
            /** Url */
            url: string | null;
            /** Data */
            data: {
                [key: string]: unknown;
            } | null;
            /**
             * Latelimitminutes
             * @default 60
             */
            lateLimitMinutes: number;
            /**
             * Ignorequiethours
             * @default false
             */
            ignoreQuietHours: boolean;
            /** Vars */
            vars: {
                [key: string]: string | number;
            } | null;
            /**
             * Enabled
             * @default true
             */
            enabled: boolean;
            /** Timezone */
            timezone: string | null;
            /** Pause */
            pause: components["schemas"]["Pause"] | components["schemas"]["Pause"][] | null;
            followUp: components["schemas"]["FollowUp"] | null;
            /** Escalateafterminutes */
            escalateAfterMinutes: number | null;
            backOff: components["schemas"]["BackOff"] | null;
            /** Group */
            group: string | null;
            /** Dose */
            dose: string | components["schemas"]["DoseEntry"][] | null;
            /**
             * Locked
             * @default false
             */
            locked: boolean;
            /**
             * Tag
             * @description Only users with this tag have it.
             */
            tag: string | null;
            /**
             * From
             * @description The first local date of this schedule, if it has one.
             */
            from: string | null;
        };
        /** Defaults */
        Defaults: {
            /** Items */
            items: components["schemas"]["DefaultView"][];
        };
        /** DeviceInput */
        DeviceInput: {
            /**
             * Token
             * @description Expo's token. It may be left out if there is `native`.
             */
            token?: string | null;
            native?: components["schemas"]["NativeInput"] | null;
            /**
             * Mutedcategories
             * @description The categories whose Android channel the user has blocked.
             */
            mutedCategories?: string[] | null;
            /**
             * Channels
             * @description By category: the id of the Android channel that the app has made for it.
             */
            channels?: {
                [key: string]: string;
            } | null;
            /**
             * Silencedby
             * @description Why the phone shows reminders without a sound. It gets its pushes all the same.
             */
            silencedBy?: ("provisional_permission" | "sound_off") | null;
            /** Platform */
            platform?: ("ios" | "android" | "web") | null;
            /** Timezone */
            timezone?: string | null;
            /** Locale */
            locale?: string | null;
            /** Permission */
            permission?: ("granted" | "denied") | null;
        };
        /** DeviceView */
        DeviceView: {
            /** Deviceid */
            deviceId: string;
            /** Platform */
            platform: string | null;
            /** Active */
            active: boolean;
            /**
             * Lastseenat
             * Format: date-time
             */
            lastSeenAt: string;
            /** Retiredat */
            retiredAt: string | null;
            /** Retiredreason */
            retiredReason: string | null;
            /** Mutedcategories */
            mutedCategories?: string[] | null;
            /**
             * Silencedby
             * @description Why the phone shows reminders without a sound.
             */
            silencedBy?: ("provisional_permission" | "sound_off") | null;
            /** @description Whose native token it has, if that can reach it. */
            provider?: components["schemas"]["ProviderName"] | null;
            /** @description What it has armed. Null if it has reported nothing. */
            alarms?: components["schemas"]["ArmedView"] | null;
        };
        /** Devices */
        Devices: {
            /** Items */
            items: components["schemas"]["DeviceView"][];
        };
        /**
         * DoseEntry
         * @description It matches an occurrence that meets all of its conditions.
         */
        DoseEntry: {
            /** Text */
            text: string;
            /** Weekdays */
            weekdays?: string[] | null;
            /** From */
            from?: string | null;
            /** Until */
            until?: string | null;
            /** Slot */
            slot?: string | null;
        };
        /**
         * DoseEntryInput
         * @description It matches the occurrences that meet all of its conditions.
         */
        DoseEntryInput: {
            /** Text */
            text: string;
            /** Weekdays */
            weekdays?: string[] | null;
            /** From */
            from?: string | null;
            /** Until */
            until?: string | null;
            /** Slot */
            slot?: string | null;
        };
        /** Draft */
        Draft: {
            /**
             * Change
             * @enum {string}
             */
            change: "created" | "changed" | "unchanged" | "deleted";
            /**
             * Room
             * @description How many more of its kind can be created.
             */
            room?: number | null;
            /**
             * Schedulefrom
             * @description The first local date of a default's schedule.
             */
            scheduleFrom?: string | null;
            /** Texts */
            texts?: components["schemas"]["TextSample"][];
        };
        /** EarlierSchedule */
        EarlierSchedule: {
            schedule: components["schemas"]["ScheduleInput"];
            /**
             * Replacedon
             * Format: date
             */
            replacedOn: string;
        };
        /** Engagement */
        Engagement: {
            /**
             * From
             * Format: date
             */
            from: string;
            /**
             * To
             * Format: date
             */
            to: string;
            /**
             * By
             * @enum {string}
             */
            by: "reminder" | "wording" | "date";
            /**
             * Through
             * @description The last date that is complete. No later one is in `items`. Null before the first count.
             */
            through: string | null;
            /**
             * Uncounted
             * @description Whether late answers or imported history still wait to be counted.
             */
            uncounted: boolean;
            /** Items */
            items: components["schemas"]["EngagementRow"][];
            /** @description Null before the first count. */
            reach: components["schemas"]["Reach"] | null;
        };
        /** EngagementRow */
        EngagementRow: {
            /**
             * Key
             * @description A default's label, a broadcast's id, or the category of users' own reminders; or a date; or a wording, with `own` for text without a template and `none` for what didn't ring.
             */
            key: string;
            /** @description Null unless the report is by reminder. */
            source: components["schemas"]["Source"] | null;
            /**
             * Due
             * @description Occurrences, silenced ones too. It is `rang` and all of `notRung` together.
             */
            due: number;
            /** Rang */
            rang: number;
            /**
             * Opened
             * @description Those of which a push was tapped.
             */
            opened: number;
            /**
             * Done
             * @description An answer for a whole date counts for the last push before it alone.
             */
            done: number;
            /** Skipped */
            skipped: number;
            /**
             * Notrung
             * @description By reason.
             */
            notRung: {
                [key: string]: number;
            };
        };
        /** EventCounts */
        EventCounts: {
            /** Unpublished */
            unpublished: number;
            /** Oldest */
            oldest: string | null;
        };
        /** Export */
        Export: {
            /** User */
            user: {
                [key: string]: unknown;
            };
            /** Reminders */
            reminders: {
                [key: string]: unknown;
            }[];
            /** Devices */
            devices: {
                [key: string]: unknown;
            }[];
            /** Counters */
            counters: {
                [key: string]: unknown;
            }[];
            /** Messages */
            messages: {
                [key: string]: unknown;
            }[];
            /**
             * Notifications
             * @default []
             */
            notifications?: {
                [key: string]: unknown;
            }[];
            /**
             * Watches
             * @description The state of follow-ups and escalations.
             * @default []
             */
            watches?: {
                [key: string]: unknown;
            }[];
            /**
             * Daylogs
             * @description Answers, and the outcomes of past dates.
             * @default []
             */
            dayLogs?: {
                [key: string]: unknown;
            }[];
            /** Cursor */
            cursor: string | null;
        };
        /** ExportedBroadcast */
        ExportedBroadcast: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /**
             * Category
             * @default reminder
             */
            category?: string;
            /**
             * Tag
             * @description Only for users with this tag, from its date on.
             */
            tag?: string | null;
            /** At */
            at?: string | null;
            /**
             * Localat
             * @description In each user's zone.
             */
            localAt?: string | null;
            /**
             * Day
             * @description Day 1 is the tag's date.
             */
            day?: number | null;
            /** Time */
            time?: string | null;
            /** Nonce */
            nonce: number;
        };
        /**
         * ExportedDefault
         * @description Here `from` is the default's first date.
         */
        ExportedDefault: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /** Enabled */
            enabled?: boolean | null;
            /** Timezone */
            timezone?: string | null;
            /**
             * Escalateafterminutes
             * @description If it is still unanswered then, the backend and the user's caregivers are told.
             */
            escalateAfterMinutes?: number | null;
            /**
             * Group
             * @description The reminders with this name share one push at each slot.
             */
            group?: string | null;
            /**
             * Dose
             * @description A text, or a list of entries of which the first match counts.
             */
            dose?: string | components["schemas"]["DoseEntryInput"][] | null;
            /**
             * Locked
             * @description Only the backend sets it, and then only it can edit.
             */
            locked?: boolean | null;
            /**
             * Category
             * @default reminder
             */
            category?: string;
            schedule: components["schemas"]["ScheduleInput"];
            /** Pause */
            pause?: components["schemas"]["PauseDates"] | components["schemas"]["PauseDates"][] | null;
            followUp?: components["schemas"]["FollowUpInput"] | null;
            backOff?: components["schemas"]["BackOffInput"] | null;
            /**
             * Tag
             * @description Only for users with this tag, from its date on.
             */
            tag?: string | null;
            /**
             * From
             * @description The first local date of a new default, or of a changed schedule.
             */
            from?: string | null;
            /**
             * Earlier
             * @default []
             */
            earlier?: components["schemas"]["EarlierSchedule"][];
        };
        /** ExportedDevice */
        ExportedDevice: {
            /** Deviceid */
            deviceId: string;
            /** Platform */
            platform: string | null;
            /** Active */
            active: boolean;
            /**
             * Lastseenat
             * Format: date-time
             */
            lastSeenAt: string;
            /** Retiredat */
            retiredAt: string | null;
            /** Retiredreason */
            retiredReason: string | null;
            /** Mutedcategories */
            mutedCategories?: string[] | null;
            /**
             * Silencedby
             * @description Why the phone shows reminders without a sound.
             */
            silencedBy?: ("provisional_permission" | "sound_off") | null;
            /** @description Whose native token it has, if that can reach it. */
            provider?: components["schemas"]["ProviderName"] | null;
            /** Token */
            token: string | null;
            native?: components["schemas"]["NativeToken"] | null;
            /** Channels */
            channels?: {
                [key: string]: string;
            } | null;
            /** Timezone */
            timezone: string | null;
            /** Locale */
            locale: string | null;
        };
        /** ExportedItem */
        ExportedItem: {
            /**
             * Format
             * @default daybell/1
             * @constant
             */
            format?: "daybell/1";
            shared: components["schemas"]["SharedKind"];
            /** Name */
            name: string;
            /**
             * Body
             * @description As for `PUT`, with a default's `earlier` or a broadcast's `nonce`.
             */
            body: {
                [key: string]: unknown;
            };
        };
        /** ExportedUser */
        ExportedUser: {
            /** Userid */
            userId: string;
            /** Timezone */
            timezone: string | null;
            /** Locale */
            locale: string | null;
            /** Enabled */
            enabled: boolean;
            /** Categories */
            categories: {
                [key: string]: boolean;
            };
            quietHours: components["schemas"]["QuietHours"] | null;
            /** Dailycap */
            dailyCap: number | null;
            /** Vars */
            vars: {
                [key: string]: string | number;
            };
            /**
             * Todayvars
             * @description Those that were set on the user's date.
             * @default {}
             */
            todayVars?: {
                [key: string]: string | number;
            };
            /**
             * Todaydate
             * @description The date of `todayVars`. Null if there are none.
             */
            todayDate?: string | null;
            /** Discreet */
            discreet: boolean;
            /** Sendfrom */
            sendFrom: string | null;
            /** Pause */
            pause?: components["schemas"]["UserPause"] | components["schemas"]["UserPause"][] | null;
            /**
             * Tags
             * @description Each with the local date on which it began.
             * @default {}
             */
            tags?: {
                [key: string]: string;
            };
            /**
             * Format
             * @description Tells an import to take every value as it is.
             * @default daybell/1
             * @constant
             */
            format?: "daybell/1";
            /**
             * Localechosen
             * @description Whether `locale` was set or imported. If not, each device gets its own language.
             * @default false
             */
            localeChosen?: boolean;
            zoneSource: components["schemas"]["ZoneSource"] | null;
            /**
             * Switchedoffbyapp
             * @description The categories that the app switched off, and `*` for `enabled`.
             */
            switchedOffByApp?: string[] | null;
            /** Caregivers */
            caregivers?: components["schemas"]["CaregiverView"][] | null;
            /** Devices */
            devices: components["schemas"]["ExportedDevice"][];
            /**
             * Reminders
             * @description As for `PUT`, with `label`, `done`, `skipped` and the schedule's `progress`.
             */
            reminders: {
                [key: string]: unknown;
            }[];
            /**
             * Defaults
             * @description Those that the user has touched: `label`, `overridden` and those fields, `removed`, and marks.
             * @default []
             */
            defaults?: {
                [key: string]: unknown;
            }[];
            /**
             * Fixedbroadcasts
             * @description Those that fell due before a recent change of zone.
             * @default []
             */
            fixedBroadcasts?: {
                [key: string]: unknown;
            }[];
        };
        /** FollowUp */
        FollowUp: {
            /** Everyminutes */
            everyMinutes: number;
            /** Times */
            times: number;
        };
        /**
         * FollowUpInput
         * @description Rings again at these steps until it is answered.
         */
        FollowUpInput: {
            /** Everyminutes */
            everyMinutes: number;
            /** Times */
            times: number;
        };
        /** ForecastPage */
        ForecastPage: {
            /**
             * Start
             * Format: date-time
             * @description Pass it back, so that every page covers the same 24 hours.
             */
            start: string;
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last, and on a sample.
             */
            cursor: string | null;
            /**
             * Users
             * @description How many this page read, the unreadable included.
             */
            users: number;
            /** Unreadable */
            unreadable: number;
            /** Totalusers */
            totalUsers: number;
            /** Ratelimit */
            rateLimit: number;
            /**
             * Pushespersecond
             * @description The rate at which a backlog really drains.
             */
            pushesPerSecond: number;
            /**
             * Direct
             * @description The two above are Expo's. These are the same for each direct provider that is configured.
             * @default {}
             */
            direct?: {
                [key: string]: components["schemas"]["Rate"];
            };
            /** Loads */
            loads: components["schemas"]["Load"][];
            ifUnanswered?: components["schemas"]["IfUnanswered"];
            /**
             * Phonealarms
             * @description Rings that devices hold as alarms. They are in no load.
             * @default 0
             */
            phoneAlarms?: number;
        };
        /** Health */
        Health: {
            /**
             * Status
             * @constant
             */
            status: "ok";
        };
        /** HistoryBatch */
        HistoryBatch: {
            /** Entries */
            entries: components["schemas"]["HistoryEntry"][];
            /**
             * Dryrun
             * @default false
             */
            dryRun?: boolean;
        };
        /** HistoryEntry */
        HistoryEntry: {
            /** Userid */
            userId: string;
            /**
             * Label
             * @description The reminder that `answers` are to.
             */
            label?: string | null;
            /**
             * Title
             * @description Names that reminder, if there is no `label`.
             */
            title?: string | null;
            /**
             * Answers
             * @description From another system: `localDate`, `slot`, `state`, `answeredAt`, `title` and `dose`.
             * @default []
             */
            answers?: {
                [key: string]: unknown;
            }[];
            /**
             * Hasmore
             * @description More answers to this reminder follow, so none of its doses counts as unanswered yet.
             * @default false
             */
            hasMore?: boolean;
            /**
             * Days
             * @description As `GET /v1/admin/history` gives them, in place of `answers`.
             * @default []
             */
            days?: unknown[];
            /**
             * Answerers
             * @description As that route gives them.
             * @default []
             */
            answerers?: unknown;
            /**
             * Backdatedpauses
             * @description As that route gives them.
             * @default []
             */
            backdatedPauses?: unknown;
        };
        /** HistoryPage */
        HistoryPage: {
            /**
             * Items
             * @description In the order of the users' ids. A long history goes on in the next page.
             */
            items: components["schemas"]["UsersHistory"][];
            /**
             * Unreadable
             * @description The users of whom a day can't be read, and is left out.
             */
            unreadable: string[];
            /**
             * Cursor
             * @description Pass it back for the next page, even after an empty one.
             */
            cursor: string | null;
        };
        /** IfUnanswered */
        IfUnanswered: {
            /**
             * Followups
             * @description Pushes. They are in no load, as an answer stops them.
             * @default 0
             */
            followUps?: number;
            /**
             * Escalations
             * @description Occurrences. Each is a push to every device of every caregiver.
             * @default 0
             */
            escalations?: number;
        };
        /** ImportBatch */
        ImportBatch: {
            /** Users */
            users: components["schemas"]["ImportEntry"][];
            /** Sendfrom */
            sendFrom?: string | null;
            /**
             * Dryrun
             * @default false
             */
            dryRun?: boolean;
            /**
             * Restoreerased
             * @description Bring back those of these users who were erased.
             * @default false
             */
            restoreErased?: boolean;
            /**
             * Timezone
             * @description For the users who have no zone, here or in Daybell.
             */
            timezone?: string | null;
        };
        /** ImportEntry */
        ImportEntry: {
            /** Userid */
            userId: string;
            /**
             * User
             * @description As for `PATCH`, and optionally `caregivers` and an export's `zoneSource`.
             */
            user?: {
                [key: string]: unknown;
            };
            /**
             * Devices
             * @description `PUT`'s body and `deviceId`. Optional: `active`, `lastSeenAt`, `retiredAt` and `retiredReason`.
             */
            devices?: {
                [key: string]: unknown;
            }[];
            /**
             * Reminders
             * @description As for `PUT`, with `label`, and optionally `done` and `skipped`. One with `source: default` is as among an export's `defaults`, and leaves the user a follower.
             */
            reminders?: {
                [key: string]: unknown;
            }[];
            /**
             * Exported
             * @description The settings are whole, so none is taken from a device.
             * @default false
             */
            exported?: boolean;
        };
        /**
         * ImportNote
         * @description Names a change to what Daybell had, or a value of the file that wasn't taken.
         */
        ImportNote: {
            /** Userid */
            userId: string;
            outcome: components["schemas"]["daybell__stages__importing__arrival__Outcome"];
            /** Detail */
            detail: string;
        };
        /** Imported */
        Imported: {
            /**
             * Items
             * @description In the order of the request.
             */
            items: components["schemas"]["ImportedUser"][];
        };
        /** ImportedHistories */
        ImportedHistories: {
            /**
             * Items
             * @description In the order of the request.
             */
            items: components["schemas"]["ImportedHistory"][];
        };
        /** ImportedHistory */
        ImportedHistory: {
            /**
             * Counts
             * @description Of the answers or days that have no error.
             */
            counts: {
                [key: string]: number;
            };
            /**
             * Expired
             * @description Those that are older than `answerRetentionDays`, and aren't stored.
             */
            expired: number;
            /**
             * Unanswered
             * @description The occurrences that were added as unanswered. A dry run adds none.
             */
            unanswered: number;
            /**
             * Unfinished
             * @description There are more of those. Send `userId` and `label` to `/import/history` until it is false.
             */
            unfinished: boolean;
            /**
             * Errors
             * @description Each pointer is relative to the entry.
             */
            errors: components["schemas"]["Cause"][];
        };
        /** ImportedItem */
        ImportedItem: {
            outcome: components["schemas"]["daybell__stages__importing__arrival__Outcome"];
            /**
             * Detail
             * @description Why Daybell has kept its own.
             */
            detail: string | null;
        };
        /** ImportedUser */
        ImportedUser: {
            user: components["schemas"]["daybell__stages__importing__arrival__Outcome"];
            /**
             * Held
             * @description Switched off until an import says whether they have opted out.
             */
            held: boolean;
            /** Devices */
            devices: components["schemas"]["daybell__stages__importing__arrival__Outcome"][];
            /** Reminders */
            reminders: components["schemas"]["daybell__stages__importing__arrival__Outcome"][];
            /**
             * Errors
             * @description Each pointer is relative to the user's entry.
             */
            errors: components["schemas"]["Cause"][];
            /**
             * Notes
             * @description Each change to what Daybell had, other than to a variable, and each value that it kept.
             * @default []
             */
            notes?: components["schemas"]["ImportNote"][];
            /**
             * History
             * @description By label: what became of `done` and `skipped`. A dry run has none.
             * @default {}
             */
            history?: {
                [key: string]: components["schemas"]["ImportedHistory"];
            };
        };
        /**
         * Kind
         * @description What caused a message.
         * @enum {string}
         */
        Kind: "reminder" | "snooze" | "follow_up" | "escalation" | "all_clear" | "notification" | "test" | "alarms_changed" | "alarms_stale" | "alarms_ended";
        /**
         * Lateness
         * @description Seconds from a push's scheduled time to the request that a provider accepted. Broadcasts don't count.
         */
        Lateness: {
            /** P50 */
            p50: number;
            /** P99 */
            p99: number;
            /** Max */
            max: number;
        };
        /** LinkedCaregiverView */
        LinkedCaregiverView: {
            /** Caregiverid */
            caregiverId: string;
            /**
             * Name
             * @description How the user is named to this caregiver.
             */
            name: string;
            /**
             * Can
             * @description Empty if the caregiver is only alerted.
             * @default []
             */
            can?: components["schemas"]["Right"][];
            /**
             * Categories
             * @description Where `can` holds. Null for the urgent ones.
             */
            categories?: string[] | null;
            /**
             * Reachable
             * @description Whether the caregiver has an active device.
             */
            reachable: boolean;
        };
        /** ListedTemplate */
        ListedTemplate: {
            /** Name */
            name: string;
            /**
             * Source
             * @description A stored one hides the file's of that name.
             * @enum {string}
             */
            source: "stored" | "file";
            /** @description As for `PUT`. */
            locales: components["schemas"]["StoredTemplate"];
        };
        /**
         * Load
         * @description A number of pushes that are due in the same minute, and have the same lane and late limit.
         */
        Load: {
            /**
             * Minute
             * Format: date-time
             */
            minute: string;
            /** Urgent */
            urgent: boolean;
            /**
             * Broadcast
             * @description They go after all others.
             * @default false
             */
            broadcast?: boolean;
            /** Latelimitminutes */
            lateLimitMinutes: number;
            /** Pushes */
            pushes: number;
            /**
             * Direct
             * @description Those of them that don't go through Expo.
             * @default {}
             */
            direct?: {
                [key: string]: number;
            };
        };
        /** LowAdherencePage */
        LowAdherencePage: {
            /**
             * Items
             * @description In the order of their ids. It may be empty on any page.
             */
            items: components["schemas"]["UserAdherence"][];
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last.
             */
            cursor: string | null;
            /**
             * Examined
             * @description How many users this page covers.
             */
            examined: number;
            /**
             * Totalusers
             * @description An estimate, for showing progress.
             */
            totalUsers: number;
            /**
             * Unreadable
             * @description The users who can't be read, wholly or in part, and so may be missing doses too.
             */
            unreadable: string[];
        };
        /** MessageCounts */
        MessageCounts: {
            /** Open */
            open: number;
            /** Overdue */
            overdue: number;
            /** Oldestoverdue */
            oldestOverdue: string | null;
            /** Receiptsoverdue */
            receiptsOverdue: number;
            /**
             * Watchesoverdue
             * @description Occurrences whose follow-up or escalation is overdue.
             * @default 0
             */
            watchesOverdue?: number;
        };
        /** MessageView */
        MessageView: {
            /** Id */
            id: string;
            /** Label */
            label: string;
            /** Category */
            category: string;
            /** Deviceid */
            deviceId: string;
            /**
             * Localdate
             * Format: date
             */
            localDate: string;
            /** Slot */
            slot: string;
            /** Timezone */
            timezone: string;
            /**
             * Scheduledat
             * Format: date-time
             */
            scheduledAt: string;
            /** Sentat */
            sentAt: string | null;
            status: components["schemas"]["Status"];
            /** Reason */
            reason: string | null;
            /** Attempts */
            attempts: number;
            /**
             * Lasterror
             * @description Why the latest attempt that had to be repeated failed.
             */
            lastError: string | null;
            /** Receipt */
            receipt: ("ok" | "error" | "unknown") | null;
            /** Wording */
            wording: string | null;
            /** Openedat */
            openedAt: string | null;
            /** Snoozeof */
            snoozeOf: string | null;
            /** @default reminder */
            kind?: components["schemas"]["Kind"];
            /**
             * Provider
             * @description Who was given its latest attempt, or `device` if it rang as an alarm.
             */
            provider?: components["schemas"]["ProviderName"] | "device" | null;
            /**
             * Channelblocked
             * @description True for an urgent push that was sent although its category was among `mutedCategories`.
             */
            channelBlocked?: boolean | null;
            /**
             * Broadcast
             * @description Whether this notification is a broadcast, with its id as `label`.
             * @default false
             */
            broadcast?: boolean;
            /**
             * Labels
             * @description If `label` is a group's name: the reminders in the push.
             */
            labels?: string[] | null;
            /**
             * Partof
             * @description For one reminder's share of a group's push: that push's message.
             */
            partOf?: string | null;
        };
        /** Messages */
        Messages: {
            /** Items */
            items: components["schemas"]["MessageView"][];
            /** Cursor */
            cursor?: string | null;
        };
        /** NativeInput */
        NativeInput: {
            /**
             * Provider
             * @enum {string}
             */
            provider: "apns" | "fcm";
            /**
             * Token
             * @example 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
             */
            token: string;
            /**
             * Sandbox
             * @description For APNs: whether it is a development build's token.
             */
            sandbox?: boolean | null;
        };
        /**
         * NativeToken
         * @description The token that Apple or Google gave the app, with which a push needn't pass through Expo.
         */
        NativeToken: {
            /**
             * Provider
             * @enum {string}
             */
            provider: "apns" | "fcm";
            /** Token */
            token: string;
            /**
             * Sandbox
             * @default false
             */
            sandbox?: boolean;
        };
        /**
         * NotAdopted
         * @enum {string}
         */
        NotAdopted: "unreadable" | "not_a_default" | "no_zone" | "no_tag";
        /** NotificationInput */
        NotificationInput: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /**
             * Category
             * @default reminder
             */
            category?: string;
            /**
             * At
             * @description Now, if left out.
             */
            at?: string | null;
        };
        /** NotificationView */
        NotificationView: {
            /** Id */
            id: string;
            /** Category */
            category: string;
            /**
             * Scheduledat
             * Format: date-time
             */
            scheduledAt: string;
            /** Cancelled */
            cancelled: boolean;
        };
        /** OccurrencePage */
        OccurrencePage: {
            /** Items */
            items: components["schemas"]["OccurrenceView"][];
            /** Cursor */
            cursor?: string | null;
        };
        /** OccurrenceView */
        OccurrenceView: {
            /** Label */
            label: string;
            /** Category */
            category: string;
            /**
             * Localdate
             * Format: date
             */
            localDate: string;
            /** Slot */
            slot: string;
            /**
             * Scheduledat
             * Format: date-time
             */
            scheduledAt: string;
            state: components["schemas"]["State"];
            /**
             * Answeredat
             * @description Null also for an answer that was imported or carried over.
             */
            answeredAt: string | null;
            /**
             * Rang
             * @description Whether a provider took its first push for at least one device, or may have.
             */
            rang: boolean;
            /**
             * Reason
             * @description Why it didn't ring, or won't. `unconfirmed` if that isn't known.
             */
            reason: string | null;
            /**
             * Extra
             * @description It was marked as done for a slot that its date never had.
             * @default false
             */
            extra?: boolean;
            /**
             * Title
             * @description As it was last shown before the answer, or held. Null if unknown.
             */
            title?: string | null;
            /**
             * Dose
             * @description The same for its dose.
             */
            dose?: string | null;
            /**
             * Group
             * @description The group that its reminder is in now.
             */
            group?: string | null;
            /**
             * Answeredby
             * @description The caregiver who answered, unless they were erased. A caregiver sees only their own id.
             */
            answeredBy?: string | null;
            /**
             * Receivedat
             * @description When its answer reached Daybell.
             */
            receivedAt?: string | null;
            /**
             * Escalatedat
             * @description When it was first escalated.
             */
            escalatedAt?: string | null;
        };
        /** Outcomes */
        Outcomes: {
            /** Messages */
            messages: number;
            /** Counts */
            counts: components["schemas"]["daybell__domain__outcomes__Outcome"][];
            lateness: components["schemas"]["Lateness"] | null;
            /**
             * Receipts
             * @description The pushes that Expo accepted, by `ok`, `error`, `unknown` or `awaited`.
             */
            receipts: {
                [key: string]: number;
            };
            /** Wordings */
            wordings: components["schemas"]["Wording"][];
            /**
             * Kinds
             * @description Accepted pushes by `kind`.
             * @default {}
             */
            kinds?: {
                [key: string]: number;
            };
            /**
             * Providers
             * @description Accepted pushes by `provider`.
             * @default {}
             */
            providers?: {
                [key: string]: number;
            };
            /**
             * Phonealarms
             * @description Those that needed no push, as their device held them as alarms.
             * @default 0
             */
            phoneAlarms?: number;
        };
        /** PatientPage */
        PatientPage: {
            /** Items */
            items: components["schemas"]["PatientView"][];
            /** Cursor */
            cursor?: string | null;
        };
        /** PatientView */
        PatientView: {
            /** Userid */
            userId: string;
            /**
             * Name
             * @description How they are named to this caregiver.
             */
            name: string;
            /** Can */
            can: components["schemas"]["Right"][];
        };
        /**
         * Pause
         * @description Local dates, both included. Without `from` it has already begun, and without `until` it has no end.
         */
        Pause: {
            /** From */
            from?: string | null;
            /** Until */
            until?: string | null;
        };
        /**
         * PauseDates
         * @description Local dates, both included. Without `from` it begins at once, and without `until` it has no end.
         */
        PauseDates: {
            /** From */
            from?: string | null;
            /** Until */
            until?: string | null;
        };
        /** PauseInput */
        PauseInput: {
            /**
             * Category
             * @description Everything, if left out.
             */
            category?: string | null;
        };
        /**
         * PausePatch
         * @description It spares urgent categories, unless it has `includeUrgent`.
         */
        PausePatch: {
            /** From */
            from?: string | null;
            /** Until */
            until?: string | null;
            /** Includeurgent */
            includeUrgent?: boolean | null;
        };
        /** Pauses */
        Pauses: {
            /**
             * Paused
             * @description Categories of which nothing is sent.
             */
            paused: string[];
            /** Sending */
            sending: string[];
        };
        /** PhoneAlarmCounts */
        PhoneAlarmCounts: {
            /**
             * Devices
             * @description Those that hold an alarm that is still to come.
             * @default 0
             */
            devices?: number;
            /**
             * Stale
             * @description Those of them on which such an alarm is out of date.
             * @default 0
             */
            stale?: number;
        };
        /** Ping */
        Ping: {
            /** Nonce */
            nonce: string;
            /**
             * Sentat
             * Format: date-time
             */
            sentAt: string;
            /**
             * Due
             * Format: date-time
             */
            due: string;
            /**
             * Queues
             * @description The broker's queues that it was put on.
             * @default [
             *       "meal",
             *       "mood",
             *       "activity",
             *       "safety",
             *       "reminder",
             *       "broadcast"
             *     ]
             */
            queues?: string[];
            /**
             * Failure
             * @description Why the broker didn't store it.
             */
            failure?: string | null;
        };
        /** PingInput */
        PingInput: {
            /**
             * Delayseconds
             * @default 0
             */
            delaySeconds?: number;
        };
        /**
         * PreviewPage
         * @description Its `loads` are the other pushes, around the time of the item's.
         */
        PreviewPage: {
            /**
             * Start
             * Format: date-time
             * @description Pass it back, so that every page covers the same 24 hours.
             */
            start: string;
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last, and on a sample.
             */
            cursor: string | null;
            /**
             * Users
             * @description How many this page read, the unreadable included.
             */
            users: number;
            /** Unreadable */
            unreadable: number;
            /** Totalusers */
            totalUsers: number;
            /** Ratelimit */
            rateLimit: number;
            /**
             * Pushespersecond
             * @description The rate at which a backlog really drains.
             */
            pushesPerSecond: number;
            /**
             * Direct
             * @description The two above are Expo's. These are the same for each direct provider that is configured.
             * @default {}
             */
            direct?: {
                [key: string]: components["schemas"]["Rate"];
            };
            /** Loads */
            loads: components["schemas"]["Load"][];
            ifUnanswered?: components["schemas"]["IfUnanswered"];
            /**
             * Phonealarms
             * @description Rings that devices hold as alarms. They are in no load.
             * @default 0
             */
            phoneAlarms?: number;
            draft: components["schemas"]["Draft"];
            /**
             * Reach
             * @description Users: `reached`, and the others by why they are left out.
             */
            reach: {
                [key: string]: number;
            };
            /**
             * Overridden
             * @description A default's followers, by the field that they override.
             */
            overridden: {
                [key: string]: number;
            };
            /** Ownloads */
            ownLoads: components["schemas"]["Load"][];
        };
        /** Problem */
        Problem: {
            /** Type */
            type: string;
            /** Title */
            title: string;
            /** Status */
            status: number;
            /** Detail */
            detail: string;
            /** Errors */
            errors: components["schemas"]["Cause"][];
            /**
             * Sequence
             * @description With `outdated_sequence`: the stored one.
             * @default null
             */
            sequence?: number | null;
        };
        /**
         * ProviderName
         * @enum {string}
         */
        ProviderName: "expo" | "apns" | "fcm";
        /**
         * QuietHours
         * @description From `from`, up to but not including `to`. May cross midnight.
         */
        QuietHours: {
            /** From */
            from: string;
            /** To */
            to: string;
        };
        /** QuietHoursPatch */
        QuietHoursPatch: {
            /** From */
            from?: string | null;
            /** To */
            to?: string | null;
        };
        /** Rate */
        Rate: {
            /** Ratelimit */
            rateLimit: number;
            /** Pushespersecond */
            pushesPerSecond: number;
        };
        /**
         * Reach
         * @description Each user is counted once, as the first of these that fits.
         */
        Reach: {
            /**
             * Asof
             * Format: date-time
             * @description When the count began.
             */
            asOf: string;
            /**
             * Switchedoff
             * @description `enabled` is false.
             */
            switchedOff: number;
            /**
             * Reachable
             * @description They have an active device.
             */
            reachable: number;
            /**
             * Permissiondenied
             * @description A device of theirs has refused notifications.
             */
            permissionDenied: number;
            /** Nodevice */
            noDevice: number;
        };
        /** ReminderInput */
        ReminderInput: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /** Enabled */
            enabled?: boolean | null;
            /** Timezone */
            timezone?: string | null;
            /**
             * Escalateafterminutes
             * @description If it is still unanswered then, the backend and the user's caregivers are told.
             */
            escalateAfterMinutes?: number | null;
            /**
             * Group
             * @description The reminders with this name share one push at each slot.
             */
            group?: string | null;
            /**
             * Dose
             * @description A text, or a list of entries of which the first match counts.
             */
            dose?: string | components["schemas"]["DoseEntryInput"][] | null;
            /**
             * Locked
             * @description Only the backend sets it, and then only it can edit.
             */
            locked?: boolean | null;
            /**
             * Category
             * @default reminder
             */
            category?: string;
            schedule: components["schemas"]["ScheduleInput"];
            /** Pause */
            pause?: components["schemas"]["PauseDates"] | components["schemas"]["PauseDates"][] | null;
            followUp?: components["schemas"]["FollowUpInput"] | null;
            backOff?: components["schemas"]["BackOffInput"] | null;
        };
        /**
         * ReminderPatch
         * @description A JSON Merge Patch. The result must be valid as the body of a PUT.
         */
        ReminderPatch: {
            /** Title */
            title?: string | null;
            /** Body */
            body?: string | null;
            /** Template */
            template?: string | null;
            /** Url */
            url?: string | null;
            /** Data */
            data?: {
                [key: string]: unknown;
            } | null;
            /** Latelimitminutes */
            lateLimitMinutes?: number | null;
            /** Ignorequiethours */
            ignoreQuietHours?: boolean | null;
            /**
             * Vars
             * @description For its template. They win over the user's.
             */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /** Enabled */
            enabled?: boolean | null;
            /** Timezone */
            timezone?: string | null;
            /**
             * Escalateafterminutes
             * @description If it is still unanswered then, the backend and the user's caregivers are told.
             */
            escalateAfterMinutes?: number | null;
            /**
             * Group
             * @description The reminders with this name share one push at each slot.
             */
            group?: string | null;
            /**
             * Dose
             * @description A text, or a list of entries of which the first match counts.
             */
            dose?: string | components["schemas"]["DoseEntryInput"][] | null;
            /**
             * Locked
             * @description Only the backend sets it, and then only it can edit.
             */
            locked?: boolean | null;
            /** Category */
            category?: string | null;
            /**
             * Schedule
             * @description Any of a schedule's fields. Null removes one.
             */
            schedule?: {
                [key: string]: unknown;
            } | null;
            /** Pause */
            pause?: {
                [key: string]: unknown;
            } | {
                [key: string]: unknown;
            }[] | null;
            /** Followup */
            followUp?: {
                [key: string]: unknown;
            } | null;
            /** Backoff */
            backOff?: {
                [key: string]: unknown;
            } | null;
        };
        /** ReminderView */
        ReminderView: {
            /** Label */
            label: string;
            /** Category */
            category: string;
            schedule: components["schemas"]["Schedule"];
            /** Title */
            title: string | null;
            /** Body */
            body: string | null;
            /** Template */
            template: string | null;
            /** Url */
            url: string | null;
            /** Data */
            data: {
                [key: string]: unknown;
            } | null;
            /**
             * Latelimitminutes
             * @default 60
             */
            lateLimitMinutes: number;
            /**
             * Ignorequiethours
             * @default false
             */
            ignoreQuietHours: boolean;
            /** Vars */
            vars: {
                [key: string]: string | number;
            } | null;
            /**
             * Enabled
             * @default true
             */
            enabled: boolean;
            /** Timezone */
            timezone: string | null;
            /** Pause */
            pause: components["schemas"]["Pause"] | components["schemas"]["Pause"][] | null;
            followUp: components["schemas"]["FollowUp"] | null;
            /** Escalateafterminutes */
            escalateAfterMinutes: number | null;
            backOff: components["schemas"]["BackOff"] | null;
            /** Group */
            group: string | null;
            /** Dose */
            dose: string | components["schemas"]["DoseEntry"][] | null;
            /**
             * Locked
             * @default false
             */
            locked: boolean;
            /**
             * Etag
             * @description The same as the header `ETag`, to send as `If-Match`. Ringing and answers don't change it.
             * @default
             */
            etag?: string;
            /**
             * Done
             * @description Recent and future local dates, and `date/slot` pairs, that are done.
             */
            done: string[];
            /**
             * Skipped
             * @description The same for those that are skipped.
             * @default []
             */
            skipped?: string[];
            /**
             * Next
             * @description The next five instants at which it will ring.
             */
            next: string[];
            /**
             * Source
             * @default own
             * @enum {string}
             */
            source?: "own" | "default";
            /**
             * Overridden
             * @description The fields in which the user doesn't follow the default.
             * @default []
             */
            overridden?: string[];
        };
        /** Reminders */
        Reminders: {
            /** Items */
            items: components["schemas"]["ReminderView"][];
            /**
             * Unreadable
             * @description The labels of stored reminders that can't be read. They aren't in `items`, and don't ring.
             */
            unreadable: string[];
        };
        /** Report */
        Report: {
            /**
             * At
             * Format: date-time
             */
            at: string;
            /** Environment */
            environment: string;
            /**
             * Countlimit
             * @description Every count but `users.total` stops here.
             */
            countLimit: number;
            pauses: components["schemas"]["Pauses"];
            /**
             * Holduntil
             * @description Set while the circuit breaker stops sending during an Expo outage.
             */
            holdUntil: string | null;
            /**
             * Directholds
             * @description The same for each direct provider that is configured.
             * @default {}
             */
            directHolds?: {
                [key: string]: string | null;
            };
            /** Lastruns */
            lastRuns: {
                [key: string]: string | null;
            };
            users: components["schemas"]["UserCounts"];
            messages: components["schemas"]["MessageCounts"];
            phoneAlarms?: components["schemas"]["PhoneAlarmCounts"];
            /**
             * Since
             * Format: date-time
             * @description When `recent` begins. Later than asked if it reached `countLimit`.
             */
            since: string;
            recent: components["schemas"]["Outcomes"];
            /** @description For the same span as `recent`. */
            answers?: components["schemas"]["AnswerCounts"];
            /** @description Null without an event bus. */
            events?: components["schemas"]["EventCounts"] | null;
            /**
             * Findings
             * @description What needs attention. Empty when all is well.
             * @default []
             */
            findings?: components["schemas"]["Check"][];
        };
        /** ResumeInput */
        ResumeInput: {
            /**
             * Category
             * @description Everything, if left out.
             */
            category?: string | null;
            /**
             * Drop
             * @description End all that was held instead of sending it, and escalate none of it.
             * @default false
             */
            drop?: boolean;
        };
        /**
         * Right
         * @description What a caregiver may do with a user's occurrences. Neither implies the other.
         * @enum {string}
         */
        Right: "view" | "answer";
        /** Schedule */
        Schedule: {
            /** Times */
            times?: string[] | null;
            /** Everyminutes */
            everyMinutes?: number | null;
            /** From */
            from?: string | null;
            /** To */
            to?: string | null;
            /** At */
            at?: string | null;
            /** Weekdays */
            weekdays?: string[] | null;
            /** Monthdays */
            monthDays?: number[] | null;
            /** Everydays */
            everyDays?: number | null;
            /** Startdate */
            startDate?: string | null;
            /** Enddate */
            endDate?: string | null;
            /** Weekdaytimes */
            weekdayTimes?: {
                [key: string]: string[];
            } | null;
            cycle?: components["schemas"]["Cycle"] | null;
            /** Rrule */
            rrule?: string | null;
            /** Intervalminutes */
            intervalMinutes?: number | null;
            /** Startat */
            startAt?: string | null;
            /** Count */
            count?: number | null;
            /** Everymonths */
            everyMonths?: number | null;
            /** Datetimes */
            dateTimes?: {
                [key: string]: string[];
            } | null;
            /** Daystartsat */
            dayStartsAt?: string | null;
            /** Fromlastdone */
            fromLastDone?: boolean | null;
            /** Asneeded */
            asNeeded?: boolean | null;
        };
        /**
         * ScheduleInput
         * @description One of: `times`; `everyMinutes` with `from` and `to`; `intervalMinutes` with `startAt`; one `at`; or `asNeeded`.
         *
         *     The first two can be limited to certain days by one of `weekdays`, `monthDays`, `everyDays`, `everyMonths`, `cycle`
         *     and `rrule`, and to `count` doses from `startAt`.
         */
        ScheduleInput: {
            /** Times */
            times?: string[] | null;
            /** Everyminutes */
            everyMinutes?: number | null;
            /** From */
            from?: string | null;
            /** To */
            to?: string | null;
            /** At */
            at?: string | null;
            /** Weekdays */
            weekdays?: string[] | null;
            /** Monthdays */
            monthDays?: number[] | null;
            /** Everydays */
            everyDays?: number | null;
            /** Startdate */
            startDate?: string | null;
            /** Enddate */
            endDate?: string | null;
            /**
             * Weekdaytimes
             * @description Other times on some weekdays.
             * @example {
             *       "sat": [
             *         "09:30"
             *       ]
             *     }
             */
            weekdayTimes?: {
                [key: string]: string[];
            } | null;
            /** @description Counted from `startDate`. */
            cycle?: components["schemas"]["CycleInput"] | null;
            /**
             * Rrule
             * @description An RFC 5545 rule for dates, from `startDate`.
             * @example FREQ=MONTHLY;BYDAY=1TH
             */
            rrule?: string | null;
            /** Intervalminutes */
            intervalMinutes?: number | null;
            /**
             * Startat
             * @description Without an offset, it gets that of the user's zone.
             * @example 2027-01-11T14:00
             */
            startAt?: string | null;
            /** Count */
            count?: number | null;
            /**
             * Everymonths
             * @description On the day of `startDate`, or the month's last.
             */
            everyMonths?: number | null;
            /**
             * Datetimes
             * @description The times of single dates. An empty list skips one.
             * @example {
             *       "2027-02-08": [
             *         "05:41"
             *       ]
             *     }
             */
            dateTimes?: {
                [key: string]: string[];
            } | null;
            /**
             * Daystartsat
             * @description Earlier times belong to the date before. Up to 12:00.
             * @example 04:00
             */
            dayStartsAt?: string | null;
            /**
             * Fromlastdone
             * @description An interval's next dose is one step after the last Done.
             */
            fromLastDone?: boolean | null;
            /**
             * Asneeded
             * @description It never rings, and each intake is an extra dose.
             */
            asNeeded?: boolean | null;
        };
        /**
         * SharedKind
         * @description What is stored once for all users. Templates have a store of their own, as no plan depends on them.
         * @enum {string}
         */
        SharedKind: "template" | "default" | "broadcast";
        /** SharedPage */
        SharedPage: {
            /** Items */
            items: components["schemas"]["ExportedItem"][];
            /**
             * Unreadable
             * @description Those that can't be read, such as `default lunch`.
             * @default []
             */
            unreadable?: string[];
            /**
             * Retimed
             * @description The broadcasts that are left out because they got another time after they began.
             * @default []
             */
            retimed?: string[];
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last.
             */
            cursor: string | null;
        };
        /** SnoozeInput */
        SnoozeInput: {
            /** Minutes */
            minutes: number;
        };
        /**
         * Source
         * @enum {string}
         */
        Source: "default" | "broadcast" | "own";
        /** StaleAlarmView */
        StaleAlarmView: {
            /** Id */
            id: string;
            /**
             * At
             * Format: date-time
             */
            at: string;
            /**
             * Misleads
             * @description Its time or dose is wrong, or it shouldn't ring. If not, only its wording is.
             */
            misleads: boolean;
            /**
             * Warningid
             * @description The message that warns the user of it, once that is planned.
             */
            warningId: string | null;
        };
        /** StaleAlarms */
        StaleAlarms: {
            /**
             * Stale
             * @description The ids that are out of date. List the alarms again, and arm those.
             */
            stale: string[];
        };
        /**
         * State
         * @enum {string}
         */
        State: "upcoming" | "unanswered" | "done" | "skipped" | "silenced";
        /**
         * Status
         * @enum {string}
         */
        Status: "pending" | "sending" | "success" | "failed" | "is_missed";
        /**
         * StoredTemplate
         * @description A template's translations by locale, as in daybell.toml.
         */
        StoredTemplate: {
            [key: string]: components["schemas"]["Translation"];
        };
        /** TemplateImport */
        TemplateImport: {
            /**
             * Dryrun
             * @default false
             */
            dryRun?: boolean;
            /** Name */
            name: string;
            body: components["schemas"]["StoredTemplate"];
        };
        /** TemplateWording */
        TemplateWording: {
            /**
             * Title
             * @description A text or, with `count`, one for each of CLDR's plural categories.
             */
            title: string | {
                [key: string]: string;
            };
            /**
             * Body
             * @default
             */
            body?: string | {
                [key: string]: string;
            };
            /**
             * Count
             * @description The variable that chooses among the plural forms.
             */
            count?: string | null;
        };
        /** TemplatesPage */
        TemplatesPage: {
            /**
             * Items
             * @description In the order of their names.
             */
            items: components["schemas"]["ListedTemplate"][];
            /**
             * Unreadable
             * @description The stored ones that can't be read, and aren't in `items`.
             */
            unreadable: string[];
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last.
             */
            cursor: string | null;
        };
        /** TextSample */
        TextSample: {
            /**
             * Locale
             * @description Null for a text that isn't a template's.
             */
            locale?: string | null;
            /**
             * Wording
             * @description From 1.
             */
            wording?: number | null;
            /** Plural */
            plural?: string | null;
            /**
             * Count
             * @description An example. Null if the language never uses this form.
             */
            count?: string | null;
            /** Title */
            title: string | null;
            /** Body */
            body: string | null;
        };
        /**
         * Translation
         * @description A template in one locale: the wordings that are used in turn, and the defaults of their variables.
         */
        Translation: {
            /** Vars */
            vars?: {
                [key: string]: string | number;
            };
            /** Wordings */
            wordings: components["schemas"]["TemplateWording"][];
        };
        /** UserAdherence */
        UserAdherence: {
            /**
             * Due
             * @description The sum of `done`, `skipped`, `unanswered` and `silenced`.
             */
            due: number;
            /** Done */
            done: number;
            /**
             * Late
             * @description The part of `done` that was taken after the late limit.
             */
            late: number;
            /** Skipped */
            skipped: number;
            /** Unanswered */
            unanswered: number;
            /**
             * Silenced
             * @description Stopped by the user's `enabled`, `categories`, quiet hours or cap, or by backing off.
             */
            silenced: number;
            /**
             * Paused
             * @description Not due: unanswered in a pause, before `sendFrom`, or while the reminder itself was off.
             */
            paused: number;
            /**
             * Extra
             * @description Not due: extra doses.
             */
            extra: number;
            /**
             * Rate
             * @description `done` over `due`. Null if nothing was due.
             */
            rate: number | null;
            /** Userid */
            userId: string;
            /**
             * From
             * Format: date
             */
            from: string;
            /**
             * To
             * Format: date
             * @description The user's own date today.
             */
            to: string;
        };
        /** UserCounts */
        UserCounts: {
            /** Total */
            total: number;
            /**
             * Overdue
             * @description Users with a reminder that fell due before the creator planned it.
             */
            overdue: number;
            /**
             * Unplanned
             * @description Written or imported, and waiting for the creator's next run.
             */
            unplanned: number;
            /**
             * Setaside
             * @description Users whose document, or one of whose reminders or devices, can't be read.
             */
            setAside: number;
            /**
             * Setasideids
             * @description The ids of the first few users that are set aside.
             */
            setAsideIds: string[];
        };
        /** UserPatch */
        UserPatch: {
            /** Timezone */
            timezone?: string | null;
            /** Locale */
            locale?: string | null;
            /**
             * Localechosen
             * @description As a GET gave it. With `false`, sending back the same `locale` doesn't choose it.
             */
            localeChosen?: boolean | null;
            /** Enabled */
            enabled?: boolean | null;
            /** Categories */
            categories?: {
                [key: string]: boolean | null;
            } | null;
            quietHours?: components["schemas"]["QuietHoursPatch"] | null;
            /** Dailycap */
            dailyCap?: number | null;
            /** Vars */
            vars?: {
                [key: string]: string | number | null;
            } | null;
            /**
             * Todayvars
             * @description They override `vars` until the user's date ends.
             */
            todayVars?: {
                [key: string]: string | number | null;
            } | null;
            /**
             * Todaydate
             * @description As a GET gave it. Unless it is the user's date, the values in `todayVars` are ignored.
             */
            todayDate?: string | null;
            /** Discreet */
            discreet?: boolean | null;
            /** Sendfrom */
            sendFrom?: string | null;
            /** Pause */
            pause?: components["schemas"]["PausePatch"] | components["schemas"]["PausePatch"][] | null;
            /**
             * Tags
             * @description Only the backend sets them. `true` is today, or keeps the date that the tag has.
             */
            tags?: {
                [key: string]: string | true | null;
            } | null;
        };
        /**
         * UserPause
         * @description A pause of all of a user's reminders. It spares urgent categories, unless it has `includeUrgent`.
         */
        UserPause: {
            /** From */
            from?: string | null;
            /** Until */
            until?: string | null;
            /**
             * Includeurgent
             * @default false
             */
            includeUrgent?: boolean;
        };
        /** UserView */
        UserView: {
            /** Userid */
            userId: string;
            /** Timezone */
            timezone: string | null;
            /** Locale */
            locale: string | null;
            /** Enabled */
            enabled: boolean;
            /** Categories */
            categories: {
                [key: string]: boolean;
            };
            quietHours: components["schemas"]["QuietHours"] | null;
            /** Dailycap */
            dailyCap: number | null;
            /** Vars */
            vars: {
                [key: string]: string | number;
            };
            /**
             * Todayvars
             * @description Those that were set on the user's date.
             * @default {}
             */
            todayVars?: {
                [key: string]: string | number;
            };
            /**
             * Todaydate
             * @description The date of `todayVars`. Null if there are none.
             */
            todayDate?: string | null;
            /** Discreet */
            discreet: boolean;
            /** Sendfrom */
            sendFrom: string | null;
            /** Pause */
            pause?: components["schemas"]["UserPause"] | components["schemas"]["UserPause"][] | null;
            /**
             * Tags
             * @description Each with the local date on which it began.
             * @default {}
             */
            tags?: {
                [key: string]: string;
            };
            /**
             * Localechosen
             * @description Whether `locale` was set or imported. If not, each device gets its own language.
             * @default false
             */
            localeChosen?: boolean;
            /**
             * Etag
             * @description The same as the header `ETag`, to send as `If-Match`. Ringing and answers don't change it.
             * @default
             */
            etag?: string;
            /**
             * Notsending
             * @description Why nothing is being sent. Empty while reminders go out.
             */
            notSending: string[];
        };
        /** UsersHistory */
        UsersHistory: {
            /** Userid */
            userId: string;
            /**
             * Days
             * @description One for each label and local date, as Daybell stores them.
             */
            days: {
                [key: string]: unknown;
            }[];
            /**
             * Answerers
             * @description An answer's `answeredBy` is a place in this list of caregivers.
             * @default []
             */
            answerers?: (string | null)[];
            /**
             * Backdatedpauses
             * @default []
             */
            backdatedPauses?: {
                [key: string]: unknown;
            }[];
        };
        /** UsersPage */
        UsersPage: {
            /**
             * Items
             * @description In the order of their ids.
             */
            items: components["schemas"]["ExportedUser"][];
            /**
             * Unreadable
             * @description The users who can't be read and are left out, or of whom a reminder or a device is.
             */
            unreadable: string[];
            /**
             * Cursor
             * @description Pass it back for the next page. Null on the last.
             */
            cursor: string | null;
            /**
             * Totalusers
             * @description An estimate, for showing progress.
             */
            totalUsers: number;
        };
        /** Wording */
        Wording: {
            /**
             * Wording
             * @description `own` for reminders that have no template.
             */
            wording: string;
            /** Sent */
            sent: number;
            /** Opened */
            opened: number;
        };
        /** ZoneSource */
        ZoneSource: {
            /** Timezone */
            timezone: string;
            /** Deviceid */
            deviceId?: string | null;
            /**
             * Displaced
             * @default []
             */
            displaced?: string[];
        };
        /** Outcome */
        daybell__domain__outcomes__Outcome: {
            /** Category */
            category: string;
            status: components["schemas"]["Status"];
            /** Reason */
            reason: string | null;
            /** Count */
            count: number;
        };
        /**
         * Outcome
         * @enum {string}
         */
        daybell__stages__importing__arrival__Outcome: "added" | "updated" | "unchanged" | "kept" | "erased" | "rejected";
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
