//! Tells which report a file is, by the titles of its columns.

use super::listing::is_icacls;
use super::table::{self, Header};
use crate::sources::File;
use crate::sources::import::file_names::stem;
use crate::sources::import::{FileKind, START_BYTES};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Sharing,
    PnpAudit,
    PnpReport,
    SiteCounts,
    EntraUsers,
    EntraGroups,
    EntraMembers,
    OktaUsers,
    WindowsUsers,
    Members,
    SlackMembers,
    AtlassianUsers,
    Icacls,
    GetAcl,
    Folders,
}

// Each is the titles that one column goes by, as `key` spells them, best first.
pub const GROUP: &str = "groupname group groups groupdisplayname groupprofilename \
    groupsamaccountname securitygroup adgroup memberof gruppe groupe grupo gruppo groep";
pub const LOGIN: &str = "userprincipalname upn samaccountname membersamaccountname memberupn login \
    userlogin oktausername username loginname membername member members user users account \
    mitglied benutzer membre utilisateur miembro usuario";
pub const ADDRESS: &str = "mail email primaryemail useremail memberemail emailaddress \
    useremailaddress memberemailaddress";
pub const FULL_NAME: &str = "displayname fullname userfullname userdisplayname memberdisplayname \
    name person employee";
pub const STATUS: &str = "accountenabled enabled active oktauserstatus userstatus status";
pub const PATH: &str = "fullname folderpath fullpath path pspath folder foldername directory \
    filepath share ordner pfad dossier chemin carpeta ruta";
pub const TRUSTEE: &str = "identityreference identity account adgrouporuser groupuser usergroup \
    grouporuser userorgroup principal trustee group groupname securitygroup user username gruppe \
    groupe grupo";
pub const RIGHTS: &str = "filesystemrights accessrights rights permissions permission \
    permissionlevel accesslevel access berechtigung rechte droits autorisation permiso permisos";

/// Columns that show a sheet of groups and people to be about more than membership.
const ITEM_OR_GRANT: &str = "item itemid document documentid doc docid resource file filename \
    object what page site url application app entitlement allow deny clearance";

const MEMBERSHIP_WORDS: &str = "mail name status type id role source class enabled active date \
    department title note comment since added joined description person employee manager";

impl Form {
    pub fn of_file(file: &File) -> Option<Self> {
        Self::of(file, &file.head(START_BYTES).ok()?)
    }

    pub fn of(file: &File, start: &[u8]) -> Option<Self> {
        if is_icacls(file, start) {
            return Some(Self::Icacls);
        }
        let form =
            table::headers(file, start).iter().find_map(|it| Self::with(&Header::new(it)))?;
        // A list of members may have only the columns that a list of users has.
        let is_of_a_group =
            stem(&file.name).to_lowercase().replace(['_', '-', ' '], "").contains("groupmembers");
        let form =
            if form == Self::EntraUsers && is_of_a_group { Self::EntraMembers } else { form };
        let is_sheet = matches!(&*file.extension(), "csv" | "tsv" | "xlsx");
        let is_plain = matches!(form, Self::Members | Self::Folders);
        (if is_plain { is_sheet } else { file.extension() != "json" || form == Self::GetAcl })
            .then_some(form)
    }

    pub fn kind(self) -> FileKind {
        FileKind::new(self.name())
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Sharing => "sharing report",
            Self::PnpAudit => "PnP permission audit",
            Self::PnpReport => "PnP permission report",
            Self::SiteCounts => "site permissions summary",
            Self::EntraUsers => "Entra user list",
            Self::EntraGroups => "Entra group list",
            Self::EntraMembers => "Entra member list",
            Self::OktaUsers => "Okta user list",
            Self::WindowsUsers => "Active Directory user list",
            Self::Members => "member sheet",
            Self::SlackMembers => "Slack member list",
            Self::AtlassianUsers => "Atlassian user list",
            Self::Icacls => "icacls listing",
            Self::GetAcl => "Get-Acl listing",
            Self::Folders => "folder sheet",
        }
    }

    fn with(header: &Header) -> Option<Self> {
        let has = |titles| header.has(titles);
        let names_someone = has(LOGIN) || has(ADDRESS);
        let is_windows = has("identityreference filesystemrights")
            || (has("isinherited") && has(PATH))
            || (has("inherited accesscontroltype")
                && has("adgrouporuser groupuser identity account")
                && has(PATH));
        Some(if has("accessvialinkid") || (has("resourcepath") && has("userorgrouptype")) {
            Self::Sharing
        } else if has("memberloginname") && has("roles") {
            Self::PnpAudit
        } else if has("grantedthrough") && has("url") {
            Self::PnpReport
        } else if has("siteurl") && has("eeeupermissioncount anyonelinkcount") {
            Self::SiteCounts
        } else if has("accesstostring sddl")
            || (has("path") && has("owner") && has("access") && has("audit"))
            || (is_windows && has(RIGHTS) && has(TRUSTEE))
        {
            Self::GetAcl
        } else if has("userid") && has("billingactive has2fa") {
            Self::SlackMembers
        } else if has("userid atlassianid") && has("addedtoorg orgrole addedtosite") {
            Self::AtlassianUsers
        } else if has("grouptype") && has("displayname") && !names_someone_but_mail(header) {
            Self::EntraGroups
        } else if has(GROUP) && (names_someone || has(FULL_NAME)) {
            if has(PATH) && !has("fullname") && has(RIGHTS) {
                return Some(Self::Folders);
            }
            let is_place = PATH.split_whitespace().any(|it| it != "fullname" && header.has(it));
            let is_native = has("id") && has("groups members");
            let is_about_members = |title: &&String| {
                let lists = [MEMBERSHIP_WORDS, GROUP, LOGIN];
                lists.iter().flat_map(|it| it.split_whitespace()).any(|word| title.contains(word))
            };
            // Several other columns may be the items of a grid.
            if header.keys().iter().filter(|it| !is_about_members(it)).count() > 1 {
                return None;
            }
            (!is_place && !is_native && !has(RIGHTS) && !has(ITEM_OR_GRANT))
                .then_some(Self::Members)?
        } else if has("userprincipalname") && has("objecttype membertype isgroup") {
            Self::EntraMembers
        } else if has("samaccountname") && has("enabled") {
            Self::WindowsUsers
        } else if has("userprincipalname") && has("accountenabled usertype objectid id") {
            Self::EntraUsers
        } else if has("login userlogin oktausername primaryemail")
            && has("status userstatus oktauserstatus")
            && !has(ITEM_OR_GRANT)
            && !has(RIGHTS)
        {
            Self::OktaUsers
        } else if has(PATH) && has(TRUSTEE) && has(RIGHTS) {
            Self::Folders
        } else {
            return None;
        })
    }
}

/// A group has an address too.
fn names_someone_but_mail(header: &Header) -> bool {
    header.has(LOGIN) || header.has("useremail memberemail")
}
