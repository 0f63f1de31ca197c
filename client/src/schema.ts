// Generated from docs/openapi.json by `npm run types`. Don't edit it.

export interface paths {
    "/v1/me": {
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
                path?: never;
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
                path?: never;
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
    "/v1/me/adherence": {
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
    "/v1/me/caregivers": {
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
    "/v1/me/caregivers/{caregiverId}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        delete: {
            parameters: {
                query?: never;
                header?: never;
                path: {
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
    "/v1/me/categories": {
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
    "/v1/me/devices": {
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
    "/v1/me/devices/{deviceId}": {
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
    "/v1/me/devices/{deviceId}/alarms": {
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
    "/v1/me/export": {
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
    "/v1/me/messages": {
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
    "/v1/me/messages/{id}/opened": {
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
    "/v1/me/messages/{id}/snooze": {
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
    "/v1/me/occurrences": {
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
    "/v1/me/patients": {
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
    "/v1/me/patients/{patientId}/adherence": {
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
    "/v1/me/patients/{patientId}/occurrences": {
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
    "/v1/me/patients/{patientId}/reminders/{label}/done/{date}": {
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
    "/v1/me/patients/{patientId}/reminders/{label}/done/{date}/{slot}": {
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
    "/v1/me/patients/{patientId}/reminders/{label}/skipped/{date}": {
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
    "/v1/me/patients/{patientId}/reminders/{label}/skipped/{date}/{slot}": {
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
    "/v1/me/reminders": {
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
    "/v1/me/reminders/{label}": {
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
    "/v1/me/reminders/{label}/done/{date}": {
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
    "/v1/me/reminders/{label}/done/{date}/{slot}": {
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
    "/v1/me/reminders/{label}/reset": {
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
    "/v1/me/reminders/{label}/skipped/{date}": {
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
    "/v1/me/reminders/{label}/skipped/{date}/{slot}": {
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
    "/v1/me/test": {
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
        /**
         * Kind
         * @description What caused a message.
         * @enum {string}
         */
        Kind: "reminder" | "snooze" | "follow_up" | "escalation" | "all_clear" | "notification" | "test" | "alarms_changed" | "alarms_stale" | "alarms_ended";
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
        /** SnoozeInput */
        SnoozeInput: {
            /** Minutes */
            minutes: number;
        };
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
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
