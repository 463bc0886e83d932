"""Maven's project files, in brief."""


def pom(name, body="", dependencies=(), parent=True):
    place = "<groupId>example</groupId><artifactId>{}</artifactId><version>1.0</version>"
    listed = "".join(
        "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
        "<scope>{}</scope></dependency>".format(*each.split(":"))
        for each in dependencies
    )
    above = f"<parent>{place.format('tally-parent')}</parent>" if parent else ""
    return (
        f'<project xmlns="http://maven.apache.org/POM/4.0.0"><modelVersion>4.0.0</modelVersion>{above}'
        f"{place.format(name)}{body}<dependencies>{listed}</dependencies></project>\n"
    )
