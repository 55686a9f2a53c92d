package custom

import "reflect"

func init() {
	specTypes[JobSet] = reflect.TypeFor[JobSetSpec]()
	specTypes[TrainJob] = reflect.TypeFor[TrainJobSpec]()
	specTypes[TrainingRuntime] = reflect.TypeFor[RuntimeSpec]()
	specTypes[ClusterTrainingRuntime] = reflect.TypeFor[RuntimeSpec]()
	specTypes[LeaderWorkerSet] = reflect.TypeFor[LeaderWorkerSetSpec]()
	specTypes[SparkApplication] = reflect.TypeFor[SparkSpec]()
}
