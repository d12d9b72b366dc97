//! The systems that can be fetched from, and the one sign-in to make for each. The command's help
//! and the window's form both speak from here.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    #[default]
    Microsoft365,
    Drive,
    Confluence,
    Jira,
    Scim,
    Ldap,
    OpenSearch,
    Qdrant,
    Chroma,
}

/// Something that the user tells Sightline about a service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ServiceDetail {
    Url,
    Tenant,
    User,
    Secret,
    Base,
    Only,
    SignInUrl,
}

/// What one service calls a detail.
#[derive(Clone, Copy)]
pub struct DetailPrompt {
    pub detail: ServiceDetail,
    pub label: &'static str,
    /// Reads after "needs". `None` if it may be left out.
    pub needed: Option<&'static str>,
    pub example: &'static str,
}

const fn needs(
    detail: ServiceDetail,
    label: &'static str,
    what: &'static str,
    example: &'static str,
) -> DetailPrompt {
    DetailPrompt { detail, label, needed: Some(what), example }
}

const fn takes(detail: ServiceDetail, label: &'static str, example: &'static str) -> DetailPrompt {
    DetailPrompt { detail, label, needed: None, example }
}

use ServiceDetail::{Base, Only, Secret, SignInUrl, Tenant, Url, User};

const MICROSOFT: &[DetailPrompt] = &[
    needs(Tenant, "Tenant ID", "the tenant's id", "acme.onmicrosoft.com"),
    needs(User, "Application ID", "the application's id", "On the application's Overview"),
    needs(Secret, "Certificate file", "the certificate and its key", "sightline.pem"),
    takes(Only, "Only these sites", "https://acme.sharepoint.com/sites/hr"),
    takes(Url, "Graph address", "Only in a national cloud"),
    takes(SignInUrl, "Sign-in address", "Only in a national cloud"),
];
const DRIVE: &[DetailPrompt] = &[
    needs(User, "Admin's address", "the address of an admin to act as", "admin@acme.test"),
    needs(Secret, "Key file", "the service account's JSON key", "key.json"),
    takes(Only, "Only these drives", "Finance, ana@acme.test"),
    takes(Url, "API address", "Only behind a gateway"),
    takes(SignInUrl, "Sign-in address", "Only behind a gateway"),
];
const SITE: DetailPrompt =
    needs(Url, "Site address", "the site's address", "https://acme.atlassian.net");
const ADMIN: DetailPrompt =
    needs(User, "Admin's address", "the address of the token's owner", "admin@acme.test");
const TOKEN: DetailPrompt = needs(Secret, "Token file", "a token", "token.txt");
const CONFLUENCE: &[DetailPrompt] =
    &[SITE, ADMIN, TOKEN, takes(Only, "Only these spaces", "HR, ENG")];
const JIRA: &[DetailPrompt] = &[SITE, ADMIN, TOKEN, takes(Only, "Only these projects", "HR, ENG")];
const SCIM: &[DetailPrompt] =
    &[needs(Url, "SCIM address", "its base address", "https://id.acme.test/scim/v2"), TOKEN];
const LDAP: &[DetailPrompt] = &[
    needs(Url, "Server address", "the server's address", "ldaps://dc1.acme.test"),
    takes(User, "Account", "reader@acme.test, or a distinguished name"),
    takes(Secret, "Password file", "password.txt"),
    takes(Base, "Base", "The whole directory"),
];
const OPENSEARCH: &[DetailPrompt] = &[
    needs(Url, "Server address", "the server's address", "https://search.acme.test:9200"),
    takes(User, "Account", "None with an API key"),
    takes(Secret, "Password or key file", "password.txt"),
    takes(Only, "Index", "The only one"),
];
const QDRANT: &[DetailPrompt] = &[
    needs(Url, "Server address", "the server's address", "https://qdrant.acme.test:6333"),
    takes(Secret, "Key file", "key.txt"),
    takes(Only, "Collection", "The only one"),
];
const CHROMA: &[DetailPrompt] = &[
    needs(Url, "Server address", "the server's address", "http://localhost:8000"),
    takes(Secret, "Token file", "token.txt"),
    takes(Tenant, "Tenant", "default_tenant"),
    takes(Base, "Database", "default_database"),
    takes(Only, "Collection", "The only one"),
];

impl ServiceDetail {
    pub const ALL: [Self; 7] = [Url, Tenant, User, Secret, Base, Only, SignInUrl];

    pub fn flag(self) -> &'static str {
        match self {
            Url => "--url",
            Tenant => "--tenant",
            User => "--user",
            Secret => "--secret-file",
            Base => "--base",
            Only => "--only",
            SignInUrl => "--sign-in-url",
        }
    }
}

impl Service {
    pub const ALL: [Self; 9] = [
        Self::Microsoft365,
        Self::Drive,
        Self::Confluence,
        Self::Jira,
        Self::Scim,
        Self::Ldap,
        Self::OpenSearch,
        Self::Qdrant,
        Self::Chroma,
    ];

    /// On the command line and in a manifest. The first is the usual one.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Microsoft365 => &["microsoft365", "m365", "sharepoint"],
            Self::Drive => &["drive", "google"],
            Self::Confluence => &["confluence"],
            Self::Jira => &["jira"],
            Self::Scim => &["scim"],
            Self::Ldap => &["ldap", "ad"],
            Self::OpenSearch => &["opensearch", "elasticsearch"],
            Self::Qdrant => &["qdrant"],
            Self::Chroma => &["chroma"],
        }
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Microsoft365 => "Microsoft 365",
            Self::Drive => "Google Drive",
            Self::Confluence => "Confluence",
            Self::Jira => "Jira",
            Self::Scim => "SCIM",
            Self::Ldap => "LDAP or Active Directory",
            Self::OpenSearch => "OpenSearch or Elasticsearch",
            Self::Qdrant => "Qdrant",
            Self::Chroma => "Chroma",
        }
    }

    pub fn prompts(self) -> &'static [DetailPrompt] {
        match self {
            Self::Microsoft365 => MICROSOFT,
            Self::Drive => DRIVE,
            Self::Confluence => CONFLUENCE,
            Self::Jira => JIRA,
            Self::Scim => SCIM,
            Self::Ldap => LDAP,
            Self::OpenSearch => OPENSEARCH,
            Self::Qdrant => QDRANT,
            Self::Chroma => CHROMA,
        }
    }

    /// Whether it holds documents, and not only people.
    pub fn has_text(self) -> bool {
        !matches!(self, Self::Scim | Self::Ldap)
    }

    /// How to make the sign-in: each step, with anything in it that is to be copied.
    pub fn steps(self) -> &'static [(&'static str, Option<&'static str>)] {
        match self {
            Self::Microsoft365 => &[
                (
                    "In the Entra admin center, open App registrations > New registration. Note its application ID and tenant ID.",
                    None,
                ),
                (
                    "Make a certificate, and upload sightline.crt under Certificates & secrets. Keep sightline.pem.",
                    Some(
                        "openssl req -x509 -newkey rsa:2048 -nodes -days 90 -subj /CN=sightline -keyout sightline.pem -out sightline.crt; openssl x509 -in sightline.crt >> sightline.pem",
                    ),
                ),
                (
                    "Under API permissions, add these application permissions of Microsoft Graph, add Sites.FullControl.All of SharePoint too, and grant admin consent. Full control could write, but with less Microsoft hides some permissions. Sightline only reads.",
                    Some(
                        "User.Read.All GroupMember.Read.All Member.Read.Hidden RoleManagement.Read.Directory Sites.FullControl.All",
                    ),
                ),
            ],
            Self::Drive => &[
                (
                    "In the Google Cloud console, turn on the Drive API and the Admin SDK API, make a service account, and download its JSON key.",
                    None,
                ),
                (
                    "In the Admin console, open Security > Access and data control > API controls > Domain-wide delegation. Add the service account's client ID with these scopes.",
                    Some(
                        "https://www.googleapis.com/auth/drive.readonly,https://www.googleapis.com/auth/admin.directory.user.readonly,https://www.googleapis.com/auth/admin.directory.group.readonly,https://www.googleapis.com/auth/admin.directory.domain.readonly",
                    ),
                ),
            ],
            Self::Confluence => &[(
                "As a site admin, open id.atlassian.com > Security > API tokens, create a token, and save it in a file.",
                None,
            )],
            Self::Jira => &[
                (
                    "As a Jira admin, open id.atlassian.com > Security > API tokens, create a token, and save it in a file.",
                    None,
                ),
                (
                    "Jira shows an admin only the issues that they may read. Give that account Browse projects everywhere, and a place in each security level.",
                    None,
                ),
            ],
            Self::Scim => &[(
                "In the provisioning settings of the service, note its SCIM address, make a token that reads users and groups, and save it in a file.",
                None,
            )],
            Self::Ldap => &[(
                "Use an account that reads people, groups and password policies, and save its password in a file. Any domain user will do in Active Directory. In OpenLDAP, lift the account's size limit.",
                None,
            )],
            Self::OpenSearch => &[(
                "Use an account or API key that reads the index with no document or field filter, and save its secret in a file.",
                None,
            )],
            Self::Qdrant => {
                &[("If the server asks for a key, save its read-only API key in a file.", None)]
            }
            Self::Chroma => &[("If the server asks for a token, save one in a file.", None)],
        }
    }
}
