import { FolderOpen, RefreshCw } from "lucide-react";
import { useQuery } from "../../api/hooks";
import { act, useApp } from "../../state/app";
import { Button } from "../../ui/Button";
import { Badge, CommandLine } from "../../ui/Notice";
import { useSetup } from "../composer/useSetup";
import { Group, ListRow, PageHead } from "./Page";

const example =
  "---\nname: release-notes\ndescription: Write release notes from the git log.\n---\n\nRead the log since the last tag, then…";

export function Skills() {
  const { setup } = useSetup(useApp((state) => state.chatId));
  const { workspace, skillsDir } = useApp((state) => state.overview);
  const { data: skills, reload } = useQuery("listSkills", [setup.workspace || workspace]);
  return (
    <>
      <PageHead
        title="Skills"
        help="Know-how that the model loads when it needs it. Type / in a chat to run one."
        actions={
          <>
            <Button icon={RefreshCw} onClick={reload}>
              Refresh
            </Button>
            <Button icon={FolderOpen} onClick={() => void act("openFolder", skillsDir)}>
              Open the folder
            </Button>
          </>
        }
      />
      <div className="list">
        {skills?.map((skill, i) => (
          <ListRow key={i} title={`/${skill.name}`} help={skill.problem ? `${skill.dir}: ${skill.problem}` : skill.description}>
            {skill.problem && <Badge tone="danger">Cannot be used</Badge>}
            <Badge>{skill.source}</Badge>
          </ListRow>
        ))}
      </div>
      <Group
        title="Add your own"
        help="Make a folder with a SKILL.md like this one, in the skills folder or in .agents/skills of a chat's folder. Only its name and description cost tokens until it is used."
      >
        <CommandLine text={example} />
      </Group>
    </>
  );
}
