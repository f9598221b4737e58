// Written by scripts/generate.py. Do not edit.
export const SECRET_KEY = /(?:[pP][aA][sS][sS][wW](?:[oO][rR]){0,1}[dD]|[sS][eE][cC][rR][eE][tT](?:_[aA][cC][cC][eE][sS][sS]){0,1}(?:_{0,1}[kK][eE][yY]){0,1}|[aA][pP][iI][_\-]{0,1}[kK][eE][yY]|[tT][oO][kK][eE][nN]|_(?:PASS|PWD|KEY))(?=\n?$)/u;
export const PATTERNS: Record<string, RegExp> = {
  "private key": /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK){0,1}-----(?:(?=(?<held0>(?:(?!-----)[\t-\r \0-\x08\x0e-\x1f!-\u{10ffff}]){0,}))\k<held0>-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK){0,1}-----|(?=(?<held1>(?:(?=(?<held2>(?:[\t-\r ]|\\n){1,}))\k<held2>(?=(?<held3>[A-Za-z0-9\+\/=]{16,}))\k<held3>){1,}))\k<held1>)/dgu,
  "Anthropic key": /(?<![A-Za-z0-9_\-])sk-ant-[\w\-]{16,}/dgu,
  "OpenAI key": /(?<![A-Za-z0-9_\-])sk-(?:(?:proj|svcacct|admin|or)-[\w\-]{20,}|(?=[^\t-\r "']{0,80}[\d])(?=[\w\-]{0,60}?[A-Za-z0-9]{16,16})[\w\-]{20,}|[A-Za-z0-9]{32,})/dgu,
  "GitHub token": /(?<![A-Za-z0-9_\-])g(?:h[pousr]_[A-Za-z0-9]{20,}|ithub_pat_[\w]{22,})/dgu,
  "GitLab token": /(?<![A-Za-z0-9_\-])gl(?:pat|rt|dt)-[\w\-]{20,}/dgu,
  "AWS key": /(?<![A-Za-z0-9_\-])A(?:KIA|SIA)[A-Z0-9]{16,16}(?![A-Za-z0-9])/dgu,
  "Google key": /(?<![A-Za-z0-9_\-])(?:AIza[\w\-]{30,}|ya29\.[\w\-]{20,}|GOCSPX-[\w\-]{20,})/dgu,
  "Slack token": /(?<![A-Za-z0-9_\-])x(?:ox[abeprs]|app)-[A-Za-z0-9\-]{10,}/dgu,
  "webhook": /(?:hooks\.slack\.com\/services|discord(?:app){0,1}\.com\/api\/webhooks)\/(?<secret>[\w\/\-]{20,})/dgu,
  "Stripe key": /(?<![A-Za-z0-9_\-])(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}/dgu,
  "API token": /(?<![A-Za-z0-9_\-])(?:(?:hf|npm|gsk|sbp|shpat|dop_v1|lin_api|ntn|obr)_[A-Za-z0-9]{30,}|sb_secret_[\w\-]{20,}|xai-[A-Za-z0-9]{40,}|pypi-AgE[\w\-]{40,}|SG\.(?=(?<held0>[\w\-]{16,}))\k<held0>\.[\w\-]{30,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}|[\d]{8,10}:AA[\w\-]{33,33})/dgu,
  "JWT": /(?<![A-Za-z0-9_\-])eyJ(?=(?<held0>[\w\-]{8,}))\k<held0>\.(?=(?<held1>[\w\-]{8,}))\k<held1>\.[\w\-]{8,}/dgu,
  "URL password": /:\/\/[^\t-\r :\/@\[]{0,128}:(?!(?:[\d]{1,5}[\/\?#]|[<\{\[]|\$[\{\(]|\$[A-Z0-9_]{1,80}\b|\*\*\*))(?<secret>(?=(?<held0>[^\t-\r @]{1,256}))\k<held0>(?:@(?=(?<held1>[^\t-\r @\/\?]{0,64}))\k<held1>(?=@)){0,4})@(?=[\w\[])/dgu,
  "bearer token": /(?:\b[bB][eE][aA][rR][eE][rR]|[aA][uU][tT][hH][oO][rR][iI][zZ][aA][tT][iI][oO][nN]: [bB][aA][sS][iI][cC]) (?=[^\t-\r "']{0,80}[\d])(?<secret>[\w\.~\+\/=\-]{16,})/dgu,
  "secret": /(?:[pP][aA][sS][sS][wW](?:[oO][rR]){0,1}[dD]|[sS][eE][cC][rR][eE][tT](?:[_\-][aA][cC][cC][eE][sS][sS]){0,1}(?:[_\-]{0,1}[kK][eE][yY]){0,1}|[aA](?:[pP][iI]|[cC][cC][oO][uU][nN][tT])[_\-]{0,1}[kK][eE][yY]|[tT][oO][kK][eE][nN](?!: [a-zA-Z]{1,20}(?:-[a-zA-Z]{1,20}){1,5}-[\d]{1,4}\b))["']{0,1}[ \u{9}]{0,3}[:=][ \u{9}]{0,3}["']{0,1}(?!(?:[<\{\[]|\$[\{\(]|\$[A-Z0-9_]{1,80}\b|\*\*\*|[\/~]|https{0,1}:|[A-Za-z0-9]{0,40}[\._](?=(?<held0>[\w\.]{1,80}))\k<held0>[\(\[]))(?=[^\t-\r "']{0,80}[\d])(?=[^\t-\r "']{0,80}[A-Za-z])(?<secret>(?:(?![&;][\w]{1,40}=)[^\t-\r "']){8,4096}(?<![\.,;]))/dgu,
  "password": /(?:--(?:passw(?:or){0,1}d|(?:[a-z]{1,10}-){0,1}(?:token|secret)|api-key) |\bcurl (?:[^\u{a}]){0,200}?-(?:u|-user) [^\t-\r :]{1,80}:|\bmysql(?:dump){0,1} (?:[^\u{a}]){0,100}?(?<= )-p|[A-Z]_(?:PASS|PWD|KEY)=)["']{0,1}(?!(?:[<\{\[]|\$[\{\(]|\$[A-Z0-9_]{1,80}\b|\*\*\*|[\/~\-]))(?=[^\t-\r "']{0,80}[\d])(?<secret>[^\t-\r "']{8,200})/dgu,
};
